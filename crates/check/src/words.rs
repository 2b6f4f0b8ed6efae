//! The moves of a solution. A `String` for each would take some fifty bytes a move.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

/// A list of words, each followed by a line feed.
pub struct Words(String);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\n')
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// The words as users write them: with spaces between them, unless all are single letters.
    pub fn joined(&self) -> String {
        let separator = if self.iter().all(|word| word.len() == 1) { "" } else { " " };
        self.0.strip_suffix('\n').unwrap_or_default().replace('\n', separator)
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(String::new()))
    }
}

impl<'de> Visitor<'de> for Words {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of moves")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(word) = list.next_element::<String>()? {
            if word.contains('\n') {
                return Err(A::Error::custom("a move has a line feed"));
            }
            self.0.extend([&word, "\n"]);
        }
        Ok(self)
    }
}
