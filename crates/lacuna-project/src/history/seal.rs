//! Whether what was read of a file is still there, which is what makes growth an append.
//!
//! Reading a large file again for each append would cost too much. So its ends are compared at once,
//! and the rest stays in doubt until [`Seal::verify`] has been round it.

use std::hash::BuildHasher;
use std::io::{self, Read, SeekFrom};

use lacuna_db::ReadSeek;
use rustc_hash::FxBuildHasher;

const BLOCK_BYTES: u64 = 64 << 10;
/// A file of up to this many blocks is compared whole at once. So many also make one step.
const BLOCKS_AT_ONCE: usize = 16;

/// A hash of each block of a file's start.
#[derive(Default)]
pub(super) struct Seal {
    hashes: Vec<u64>,
    size: u64,
    /// How many blocks are still to be compared since the file last changed.
    in_doubt: usize,
    /// It goes round and never starts over, so that steady appends put off no block.
    next: usize,
}

impl Seal {
    /// Takes in the file up to `size`, if what was sealed still seems to be there. To be called
    /// before the digesting, so that an overwrite meanwhile is caught later.
    pub(super) fn extend(&mut self, reader: &mut dyn ReadSeek, size: u64) -> io::Result<bool> {
        let count = self.hashes.len();
        // The last block is hashed anew before it is compared, so that no write comes between.
        let kept = count.saturating_sub(1);
        let new =
            (kept..size.div_ceil(BLOCK_BYTES) as usize).map(|index| hash(reader, index, size));
        let new = new.collect::<io::Result<Vec<_>>>()?;
        let is_small = count <= BLOCKS_AT_ONCE;
        for index in (0..count).filter(|&index| is_small || index == 0 || index == kept) {
            if !self.holds(reader, index)? {
                return Ok(false);
            }
        }
        self.hashes.splice(kept.., new);
        (self.size, self.in_doubt) = (size, if is_small { 0 } else { self.hashes.len() });
        Ok(true)
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.in_doubt > 0
    }

    /// Compares some more blocks, and says whether they are as they were.
    pub(super) fn verify(&mut self, reader: &mut dyn ReadSeek) -> io::Result<bool> {
        for _ in 0..self.in_doubt.min(BLOCKS_AT_ONCE) {
            if !self.holds(reader, self.next)? {
                return Ok(false);
            }
            (self.next, self.in_doubt) = ((self.next + 1) % self.hashes.len(), self.in_doubt - 1);
        }
        Ok(true)
    }

    fn holds(&self, reader: &mut dyn ReadSeek, index: usize) -> io::Result<bool> {
        Ok(hash(reader, index, self.size)? == self.hashes[index])
    }
}

/// Of one block of the file's first `size` bytes.
fn hash(reader: &mut dyn ReadSeek, index: usize, size: u64) -> io::Result<u64> {
    let start = index as u64 * BLOCK_BYTES;
    Ok(FxBuildHasher.hash_one(read_range(reader, start, BLOCK_BYTES.min(size - start))?))
}

/// Fewer bytes if the file ends first.
pub(super) fn read_range(
    reader: &mut dyn ReadSeek,
    start: u64,
    length: u64,
) -> io::Result<Vec<u8>> {
    reader.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::with_capacity(length as usize);
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
