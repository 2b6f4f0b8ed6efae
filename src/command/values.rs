//! Sizes and times as users type them.

use std::time::Duration;

use strata_core::machine::{MIN_DISK, MIN_MEMORY};

const HELP: &str = "write a time such as 90s, 5m, 12h, 2d or 47:00:00";

/// Longer times would overflow the system's clock.
const MAX: Duration = Duration::from_secs(100 * 366 * 24 * 60 * 60);

/// Reads the bytes of `--memory`, such as `4GiB`. The error says how to write them.
pub fn read_memory(text: &str) -> Result<u64, String> {
    match parse_size::parse_size(text) {
        Ok(bytes) if bytes >= MIN_MEMORY => Ok(bytes),
        Ok(_) => Err(format!("Strata needs at least {}MiB", MIN_MEMORY >> 20)),
        Err(cause) => Err(format!("{cause}; write a size such as 512MiB or 4GiB")),
    }
}

/// Reads the bytes of `--disk`, such as `50GB`.
pub fn read_disk(text: &str) -> Result<u64, String> {
    match parse_size::parse_size(text) {
        Ok(bytes) if bytes >= MIN_DISK => Ok(bytes),
        Ok(_) => Err("Strata needs at least 1MB".into()),
        Err(cause) => Err(format!("{cause}; write a size such as 500MB or 2TiB")),
    }
}

/// Reads a time such as `90s`, `5m` or `1h 30m`, or one in a form of Slurm's `--time`.
pub fn read_duration(text: &str) -> Result<Duration, String> {
    // In lower case `M` is minutes, where humantime would take it for months.
    let text = text.trim().to_lowercase();
    let duration = if text.contains([':', '-']) {
        read_slurm(&text).ok_or_else(|| HELP.to_owned())?
    } else if text != "0" && text.parse::<f64>().is_ok() {
        return Err(format!("a bare number could be seconds or minutes; write {text}s or {text}m"));
    } else {
        humantime::parse_duration(&text).map_err(|_| HELP.to_owned())?
    };
    if duration > MAX { Err("the limit is 100 years".into()) } else { Ok(duration) }
}

/// Reads `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
fn read_slurm(text: &str) -> Option<Duration> {
    let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
    let (days, clock) = match text.split_once('-') {
        Some((days, clock)) => (Some(number(days)?), clock),
        None => (None, text),
    };
    let fields: Vec<u64> = clock.split(':').map(number).collect::<Option<_>>()?;
    let [hours, minutes, seconds] = match (days, &fields[..]) {
        (None, &[minutes, seconds]) => [0, minutes, seconds],
        (Some(_), &[hours]) => [hours, 0, 0],
        (Some(_), &[hours, minutes]) => [hours, minutes, 0],
        (_, &[hours, minutes, seconds]) => [hours, minutes, seconds],
        _ => return None,
    };
    Some(Duration::from_secs(((days.unwrap_or(0) * 24 + hours) * 60 + minutes) * 60 + seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_meaning() {
        for (text, seconds) in [
            ("0", 0),
            ("5M", 300),
            ("5m", 300),
            ("1H 30M", 5400),
            ("2D", 172_800),
            ("47:00:00", 169_200),
            ("10:30", 630),
            ("2-0", 172_800),
            ("1-02:03", 93_780),
            ("1-02:03:04", 93_784),
        ] {
            assert_eq!(read_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "60", "1:2:3:4", "-5s", "1:xx", "soon", "999years"] {
            assert!(read_duration(text).is_err(), "{text}");
        }
    }
}
