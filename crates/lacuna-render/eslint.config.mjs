import js from "@eslint/js";

// tsc knows the browser's globals, and checks those. The page's scripts share their top-level names.
export default [
  js.configs.recommended,
  { rules: { "no-undef": "off" } },
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-unused-vars": ["error", { vars: "local" }] } },
];
