#![no_main]

use pmcconv_convert::{ImportOptions, InputFormat};
use sysprof_capture::{Capture, Writer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(capture) = Capture::parse(bytes) {
        let _ = (capture.end_time(), capture.counts(), capture.jitmap());
        let mut writer = Writer::new(std::io::sink(), capture.header()).expect("a sink takes anything");
        let _ = (writer.splice(&capture), writer.splice(&capture));
    }
    pmcconv_fuzz::read(bytes, InputFormat::SYSPROF, ImportOptions::default());
});
