//! Reads a certificate: a line with its format, a line of JSON, tables, blocks and a checksum.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use memmap2::Mmap;

use super::{Checked, Failure, Header, require};

const MAX_HEADER_BYTES: u64 = 1 << 28;

/// The maximum decoded size of a block's keys.
const MAX_BLOCK_BYTES: usize = 1 << 17;

const MAX_KEY_WORDS: usize = 160;

/// A block's head has three numbers, and then its first key.
const HEAD_WORDS: usize = 3;

/// A block, identified by its offset in the file. Its head is read again whenever it is needed, so
/// that the index stays small however wide the keys are.
#[derive(Clone, Copy)]
pub struct Block(u64);

pub struct Certificate {
    file: File,
    /// The file's length and modification time when it was opened.
    version: (u64, SystemTime),
    /// The whole file, if it has tables.
    map: Option<Mmap>,
    tables: Vec<Range<usize>>,
    pub key_words: usize,
    blocks: Vec<Block>,
    /// The number of each layer's first block.
    layer_starts: Vec<usize>,
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_be_bytes(word))
}

fn version(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is sound as long as nothing writes to the file. Strata never does: it
    // replaces a certificate by a rename, which leaves the mapped file as it was. Other programs
    // cannot be kept from the user's file, so the manual asks that it be left alone during a check.
    // If it is truncated anyway, the process dies of SIGBUS, with no verdict. If it is overwritten,
    // the checker only copies bytes out of it, of which every value is valid, and
    // `require_unchanged` withholds the verdict.
    unsafe { Mmap::map(file) }
}

/// Checks that the last four bytes, at `end`, are the checksum of all before them.
fn check_checksum(file: &File, end: u64) -> Checked {
    let (mut checksum, mut chunk) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    for offset in (0..end).step_by(chunk.len()) {
        chunk.truncate((end - offset).min(1 << 16) as usize);
        file.read_exact_at(&mut chunk, offset)?;
        checksum.update(&chunk);
    }
    let mut stored = [0; 4];
    file.read_exact_at(&mut stored, end)?;
    require(checksum.finalize() == u32::from_be_bytes(stored), "its checksum does not match")
}

impl Certificate {
    pub fn open(path: &Path) -> Checked<(Self, Header)> {
        let file = File::open(path)?;
        let version = version(&file)?;
        let mut reader = BufReader::new(&file);
        let mut lines = [Vec::new(), Vec::new()];
        (&mut reader).take(40).read_until(b'\n', &mut lines[0])?;
        let format = str::from_utf8(&lines[0])
            .ok()
            .and_then(|line| line.strip_prefix("strata-certificate "));
        let format: Option<u32> = format.and_then(|number| number.trim_end().parse().ok());
        require(format.is_some(), "it does not begin as a certificate does")?;

        let end = version.0.saturating_sub(4);
        check_checksum(&file, end)?;
        if let Some(newer) = format.filter(|format| !(1..=2).contains(format)) {
            return Err(Failure::Newer(newer));
        }

        reader.take(MAX_HEADER_BYTES).read_until(b'\n', &mut lines[1])?;
        let header: Header = serde_json::from_slice(&lines[1])
            .map_err(|cause| Failure::Rejected(format!("its header is malformed: {cause}")))?;
        let mut offset = lines[0].len() + lines[1].len();
        let mut tables = Vec::new();
        for &bytes in &header.table_bytes {
            tables.push(offset..offset.saturating_add(bytes));
            offset = offset.saturating_add(bytes);
        }
        let key_words = header.key_words;
        let map = if tables.is_empty() { None } else { Some(map(&file)?) };
        let is_mapped = map.as_ref().is_none_or(|map| offset <= map.len());
        require(
            offset as u64 <= end && is_mapped && (1..=MAX_KEY_WORDS).contains(&key_words),
            "its sizes are impossible",
        )?;

        let (blocks, layer_starts) = (Vec::new(), Vec::new());
        let mut certificate = Self { file, version, map, tables, key_words, blocks, layer_starts };
        certificate.index_blocks(offset as u64, end)?;
        Ok((certificate, header))
    }

    fn index_blocks(&mut self, mut offset: u64, end: u64) -> Checked {
        while offset < end {
            let block = Block(offset);
            require(self.data_offset(block) <= end, "a block is cut short")?;
            let Head { depth, bytes, .. } = self.head(block)?;
            if depth == self.layers() {
                self.layer_starts.push(self.blocks.len());
            }
            require(Some(depth) == self.layers().checked_sub(1), "a block is out of place")?;
            self.blocks.push(block);
            offset = self.data_offset(block) + bytes as u64;
        }
        require(offset == end, "a block is cut short")
    }

    /// Fails if the file has been written to since it was opened. Its parts are read several times,
    /// and a verdict holds only if they were the same each time.
    pub fn require_unchanged(&self) -> Checked {
        if version(&self.file)? == self.version {
            Ok(())
        } else {
            Err(io::Error::other("it was changed during the check").into())
        }
    }

    pub fn tables(&self) -> Vec<&[u8]> {
        let map = self.map.as_deref().unwrap_or_default();
        self.tables.iter().map(|range| &map[range.clone()]).collect()
    }

    pub fn layers(&self) -> usize {
        self.layer_starts.len()
    }

    /// The blocks of a layer, of which there is at least one.
    pub fn layer(&self, depth: usize) -> &[Block] {
        let end = self.layer_starts.get(depth + 1).copied().unwrap_or(self.blocks.len());
        &self.blocks[self.layer_starts[depth]..end]
    }

    /// The memory that the index of the blocks takes.
    pub fn index_bytes(&self) -> usize {
        size_of_val(&self.blocks[..]) + size_of_val(&self.layer_starts[..])
    }

    fn data_offset(&self, block: Block) -> u64 {
        block.0 + 8 * (HEAD_WORDS + self.key_words) as u64
    }

    pub fn head(&self, block: Block) -> Checked<Head> {
        let mut bytes = vec![0; 8 * (HEAD_WORDS + self.key_words)];
        self.file.read_exact_at(&mut bytes, block.0)?;
        let mut words = words(&bytes);
        let [depth, keys, bytes] = [(); HEAD_WORDS].map(|()| words.next().unwrap_or(0) as usize);
        let is_small = keys <= MAX_BLOCK_BYTES / 8 / self.key_words && bytes <= 2 * MAX_BLOCK_BYTES;
        require(is_small, "a block is out of place")?;
        Ok(Head { depth, keys, bytes, first_key: words.collect() })
    }
}

pub struct Head {
    depth: usize,
    keys: usize,
    /// The length of the zstd frame.
    bytes: usize,
    pub first_key: Vec<u64>,
}

/// Decodes blocks, and keeps its buffers from one to the next.
pub struct BlockReader<'a> {
    certificate: &'a Certificate,
    zstd: zstd::bulk::Decompressor<'static>,
    packed: Vec<u8>,
    plain: Vec<u8>,
}

impl<'a> BlockReader<'a> {
    pub fn new(certificate: &'a Certificate) -> Checked<Self> {
        let zstd = zstd::bulk::Decompressor::new()?;
        Ok(Self {
            certificate,
            zstd,
            packed: Vec::new(),
            plain: Vec::with_capacity(2 * MAX_BLOCK_BYTES),
        })
    }

    /// Decodes `block` into `keys`. After zstd decompression, a block has one byte per key, which
    /// says how many trailing bytes of the key differ from the previous key, followed by all those
    /// trailing bytes. For keys of 256 bytes or more, the counts are in words.
    pub fn read(&mut self, block: Block, keys: &mut Vec<u64>) -> Checked {
        let certificate = self.certificate;
        let head = certificate.head(block)?;
        self.packed.resize(head.bytes, 0);
        certificate.file.read_exact_at(&mut self.packed, certificate.data_offset(block))?;
        self.plain.clear();
        let is_frame = self.zstd.decompress_to_buffer(&self.packed, &mut self.plain).is_ok();

        let mut key = vec![0; 8 * certificate.key_words];
        let unit = if key.len() < 256 { 1 } else { 8 };
        keys.clear();
        let mut decode = || {
            let (counts, mut rest) = self.plain.split_at_checked(head.keys)?;
            for &count in counts {
                let changed = rest.split_off(..unit * usize::from(count))?;
                let kept = key.len().checked_sub(changed.len())?;
                key[kept..].copy_from_slice(changed);
                keys.extend(words(&key));
            }
            Some(())
        };
        let is_sound = is_frame && decode().is_some() && keys.starts_with(&head.first_key);
        require(is_sound, "a block is malformed")
    }
}
