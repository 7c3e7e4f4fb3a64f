use super::*;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::imported::Imported;
use crate::formats::job::ExportOptions;
use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use pmcconv_model::{Event, Location, View};
use rayon::ThreadPoolBuilder;
use std::time::Duration;

/// The profile has a sample in each second, and so in each bucket.
const SECONDS: u64 = 2000;
const DEPTH: usize = 100;
/// The profile's rows take several times this many bytes.
const SMALL_PENDING_SIZE: usize = 128 << 10;

fn write_in_little_memory(threads: usize) -> Vec<u8> {
    let mut builder = ProfileBuilder::new("test");
    let event = builder.add_event(Event::new("cycles")).unwrap();
    for second in 0..SECONDS {
        let sample = NewSample::of(event).time(Duration::from_secs(second));
        builder.add_sample(sample, [Location::UNKNOWN; DEPTH]).unwrap();
    }
    let imported = Imported::from(builder.finish());
    let mut view = View::default();
    view.events.push(event);

    let mut bytes = Vec::new();
    let options = ExportOptions::default();
    let job = Job::new(&imported, &view, &options);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| write_within(SMALL_PENDING_SIZE, &job, &mut bytes)).unwrap();
    bytes
}

#[test]
fn rows_that_outgrow_memory_are_all_written_alike_by_any_number_of_threads() {
    let bytes = write_in_little_memory(1);
    assert!(bytes == write_in_little_memory(3));

    let file = SerializedFileReader::new(Bytes::from(bytes)).unwrap();
    assert!(file.num_row_groups() > 1);
    let only_times = parse_message_type("message samples { optional int64 elapsed_ns; }").unwrap();
    let rows = file.get_row_iter(Some(only_times)).unwrap();
    let times = rows.map(|row| row.unwrap().into_columns().remove(0).1);
    let expected = (0..SECONDS).map(|second| Field::Long(Duration::from_secs(second).as_nanos() as i64));
    assert!(times.eq(expected));
}
