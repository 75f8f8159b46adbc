#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| lacuna_fuzz::source::check(input));
