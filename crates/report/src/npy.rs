//! NumPy's `.npy` format, version 1.0, for arrays of integers.

/// An integer type.
#[derive(Clone, Copy)]
pub struct Element {
    bytes: usize,
    is_signed: bool,
}

impl Element {
    /// For integers in two's complement.
    pub const INT32: Self = Self { bytes: 4, is_signed: true };

    /// The smallest unsigned type that holds `value`.
    pub fn holding(value: u32) -> Self {
        Self {
            bytes: (value.max(1).ilog2() as usize / 8 + 1).next_power_of_two(),
            is_signed: false,
        }
    }

    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// Of an unsigned type.
    pub fn max_value(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes)
    }

    pub fn name(self) -> String {
        format!("{}int{}", if self.is_signed { "" } else { "u" }, 8 * self.bytes)
    }

    pub fn bytes_of(self, values: &[u32]) -> Vec<u8> {
        match self.bytes {
            1 => values.iter().map(|&value| value as u8).collect(),
            _ => values
                .iter()
                .flat_map(|value| value.to_le_bytes().into_iter().take(self.bytes))
                .collect(),
        }
    }
}

/// What comes before the elements of an array in C order. Its length is a multiple of 64.
pub fn header(element: Element, shape: &[u64]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let (kind, bytes) = (if element.is_signed { 'i' } else { 'u' }, element.bytes);
    let fields =
        format!("{{'descr': '<{kind}{bytes}', 'fortran_order': False, 'shape': ({shape})}}");
    let length = (MAGIC.len() + 2 + fields.len() + 1).next_multiple_of(64) - MAGIC.len() - 2;
    let text = format!("{fields:<0$}\n", length - 1);
    [MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}
