//! Run-length encoding, in boards and in moves: a count repeats the next character or bracketed
//! group.

const MAX_NESTING: usize = 64;

/// Decodes `text`. Fails if the result has more than `most` characters.
pub fn expand(text: &str, most: usize) -> Result<Vec<char>, String> {
    let too_long = || format!("it is longer than {most} characters, which is the limit");
    let mut out = Vec::new();
    // Where each open group begins in `out`, and its count.
    let mut groups: Vec<(usize, usize)> = Vec::new();
    let mut count: Option<usize> = None;
    for character in text.chars() {
        if let Some(digit) = character.to_digit(10) {
            count = Some(count.unwrap_or(0) * 10 + digit as usize);
            if count > Some(most) {
                return Err(too_long());
            }
            continue;
        }
        let (begin, times) = match (character, count.take()) {
            (_, Some(0)) => return Err("it has a count of 0".into()),
            ('(', _) if groups.len() == MAX_NESTING => {
                return Err(format!("its brackets nest deeper than {MAX_NESTING}, the limit"));
            }
            ('(', times) => {
                groups.push((out.len(), times.unwrap_or(1)));
                continue;
            }
            (')', Some(times)) => return Err(format!("nothing follows the count {times}")),
            (')', None) => groups.pop().ok_or("it closes a bracket that is not open")?,
            (_, times) => {
                out.push(character);
                (out.len() - 1, times.unwrap_or(1))
            }
        };
        let end = out.len();
        if begin + (end - begin) * times > most {
            return Err(too_long());
        }
        if end > begin {
            (1..times).for_each(|_| out.extend_from_within(begin..end));
        }
    }
    match count {
        Some(times) => Err(format!("nothing follows the count {times}")),
        None if !groups.is_empty() => Err("it opens a bracket and does not close it".into()),
        None => Ok(out),
    }
}
