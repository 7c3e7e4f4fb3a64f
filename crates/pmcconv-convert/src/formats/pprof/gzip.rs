//! A gzip file whose pieces are compressed apart, so that threads can share the work.
//!
//! Some readers of pprof stop after a file's first gzip member, so all pieces form one deflate stream.
//! The pieces `A` and `B` give: the header, `A`, `B`, the last block, and the checksum and length of both.

use crate::formats::deflate_pieces::{LAST_BLOCK, deflate_piece};
use flate2::{Compression, Crc};
use std::io::{self, Write};

/// This says: deflate, no name, no time, the fastest compression, an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 0xff];

/// Some of a file's bytes, compressed.
pub(super) struct Piece {
    deflated: Vec<u8>,
    crc: Crc,
    plain_len: usize,
}

impl Piece {
    pub fn compress(plain: &[u8]) -> io::Result<Self> {
        let mut crc = Crc::new();
        crc.update(plain);
        Ok(Self { deflated: deflate_piece(plain, Compression::fast())?, crc, plain_len: plain.len() })
    }
}

pub(super) struct GzipWriter<W> {
    sink: W,
    crc: Crc,
    plain_len: usize,
}

impl<W: Write> GzipWriter<W> {
    pub fn new(mut sink: W) -> io::Result<Self> {
        sink.write_all(&HEADER)?;
        Ok(Self { sink, crc: Crc::new(), plain_len: 0 })
    }

    pub fn append(&mut self, piece: &Piece) -> io::Result<()> {
        self.crc.combine(&piece.crc);
        self.plain_len += piece.plain_len;
        self.sink.write_all(&piece.deflated)
    }

    /// Ends the file, and returns its length before compression.
    pub fn finish(mut self) -> io::Result<usize> {
        self.sink.write_all(&LAST_BLOCK)?;
        self.sink.write_all(&self.crc.sum().to_le_bytes())?;
        // The format keeps only the low 32 bits of the length.
        self.sink.write_all(&(self.plain_len as u32).to_le_bytes())?;
        Ok(self.plain_len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn a_reader_of_one_member_gets_all_pieces() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut plain = Vec::new();
            let mut file = Vec::new();
            let mut writer = GzipWriter::new(&mut file).unwrap();
            for _ in 0..random.usize(..4) {
                let len = random.choice([0, 1, 300, 150_000]).unwrap();
                let greatest_byte = random.choice([0, 3, u8::MAX]).unwrap();
                let bytes: Vec<_> = (0..len).map(|_| random.u8(..=greatest_byte)).collect();
                writer.append(&Piece::compress(&bytes).unwrap()).unwrap();
                plain.extend(bytes);
            }
            assert_eq!(writer.finish().unwrap(), plain.len());
            let mut read = Vec::new();
            flate2::read::GzDecoder::new(&file[..]).read_to_end(&mut read).unwrap();
            assert!(read == plain, "seed {seed}");
        }
    }
}
