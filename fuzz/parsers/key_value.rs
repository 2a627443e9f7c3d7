#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| targets::key_value(text));
