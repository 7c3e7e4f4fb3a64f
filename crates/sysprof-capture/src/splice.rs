//! Copying one capture's frames into another.

use crate::capture::Capture;
use crate::error::{Error, Fault};
use crate::frame::Body;
use crate::write::Writer;
use std::io::Write;

impl<W: Write> Writer<W> {
    /// Appends every frame of `capture`, unknown ones included. Its counter ids and jitmap addresses
    /// are moved above those written so far. Pids, times and embedded files stay as they are.
    ///
    /// ```
    /// use sysprof_capture::{Capture, Header, JitSymbol, Writer};
    ///
    /// let start = || Writer::new(Vec::new(), &Header::new("", 0, 0));
    /// let mut part = start()?;
    /// part.write_jitmap(0, [JitSymbol { address: JitSymbol::BASE + 1, name: b"f" }])?;
    /// let part = part.finish()?;
    ///
    /// let mut whole = start()?;
    /// whole.splice(&Capture::parse(&part)?)?;
    /// whole.splice(&Capture::parse(&part)?)?;
    /// assert_eq!(Capture::parse(&whole.finish()?)?.jitmap()?.len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn splice(&mut self, capture: &Capture<'_>) -> Result<(), Error> {
        let counter_shift = self.last_counter;
        let jit_shift = self.last_jit_number;
        let jitmap = capture.jitmap()?;
        let moved =
            |address: u64| address.wrapping_add(if jitmap.contains_key(&address) { jit_shift } else { 0 });
        for raw in capture.cursor() {
            let raw = raw?;
            let stack: Vec<u64>;
            let mut frame = raw.decode()?;
            match &mut frame.body {
                Body::Sample { addresses, .. }
                | Body::Trace { addresses, .. }
                | Body::Allocation { addresses, .. } => {
                    stack = addresses.iter().map(moved).collect();
                    *addresses = stack[..].into();
                }
                Body::Jitmap(symbols) => {
                    for symbol in symbols {
                        symbol.address = moved(symbol.address);
                    }
                }
                Body::CounterDefine(counters) => {
                    for counter in counters {
                        counter.id += counter_shift;
                    }
                }
                Body::CounterSet(values) => {
                    for (id, _) in values {
                        *id = id.saturating_add(counter_shift);
                    }
                }
                _ => {}
            }
            self.write(&frame).map_err(|cause| Error::new(raw.offset(), 0, Fault::Io(cause)))?;
        }
        Ok(())
    }
}
