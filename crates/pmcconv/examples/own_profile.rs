//! Draws samples of your own: `cargo run --example own_profile > own.svg`.

use pmcconv::convert::{NewFrame, NewSample};
use pmcconv::model::Event;
use pmcconv::{OutputFormat, Profile, ProfileBuilder};

fn main() -> Result<(), pmcconv::Error> {
    let mut builder = ProfileBuilder::new("example");
    let packets = builder.add_event(Event::new("packets"))?;
    let kernel = builder.kernel_file("/boot/kernel/kernel")?;
    let input = builder.frame(NewFrame::new(kernel, "ip_input"))?;
    let forward = builder.frame(NewFrame::new(kernel, "ip_forward"))?;

    // A stack begins with its innermost frame.
    builder.add_sample(NewSample::of(packets).count(70), [forward, input])?;
    builder.add_sample(NewSample::of(packets).count(30), [input])?;

    Profile::from(builder.finish()).write(OutputFormat::FLAME, std::io::stdout())?;
    Ok(())
}
