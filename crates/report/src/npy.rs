//! NumPy's `.npy` format, version 1.0, for arrays of unsigned integers.

/// An unsigned integer type, by its size in bytes.
#[derive(Clone, Copy)]
pub struct Element(usize);

impl Element {
    /// The smallest type that holds `value`.
    pub fn holding(value: u32) -> Self {
        Self((value.max(1).ilog2() as usize / 8 + 1).next_power_of_two())
    }

    pub fn bytes(self) -> usize {
        self.0
    }

    pub fn max_value(self) -> u32 {
        u32::MAX >> (32 - 8 * self.0)
    }

    pub fn name(self) -> String {
        format!("uint{}", 8 * self.0)
    }

    pub fn bytes_of(self, values: &[u32]) -> Vec<u8> {
        match self.0 {
            1 => values.iter().map(|&value| value as u8).collect(),
            _ => values
                .iter()
                .flat_map(|value| value.to_le_bytes().into_iter().take(self.0))
                .collect(),
        }
    }
}

/// What comes before the elements of an array in C order. Its length is a multiple of 64.
pub fn header(element: Element, shape: &[u64]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let fields =
        format!("{{'descr': '<u{}', 'fortran_order': False, 'shape': ({shape})}}", element.0);
    let length = (MAGIC.len() + 2 + fields.len() + 1).next_multiple_of(64) - MAGIC.len() - 2;
    let text = format!("{fields:<0$}\n", length - 1);
    [MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}
