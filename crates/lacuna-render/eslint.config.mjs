import js from "@eslint/js";

// tsc knows the browser's globals, and checks those.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
