//! Turns any text into ASCII that LaTeX typesets with no package, under every engine.
//!
//! Accented Latin letters keep their accents. Characters that the default fonts lack, such as
//! Cyrillic, CJK and emoji, are transliterated, since pdfLaTeX stops at them.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut characters = text.nfc().peekable();
    while let Some(character) = characters.next() {
        let mut cluster = String::from(character);
        cluster.extend(std::iter::from_fn(|| characters.next_if(|&mark| is_combining_mark(mark))));
        match accented_letter(&cluster).or_else(|| symbol(character).map(String::from)) {
            Some(command) => escaped += &command,
            None => cluster.chars().for_each(|part| transliterate(part, &mut escaped)),
        }
    }
    escaped
}

fn transliterate(character: char, escaped: &mut String) {
    let unknown = format!("[U+{:04X}]", u32::from(character));
    for ascii in deunicode::deunicode_char(character).unwrap_or(&unknown).chars() {
        match symbol(ascii) {
            Some(command) => *escaped += command,
            None => escaped.push(if ascii.is_ascii_control() { ' ' } else { ascii }),
        }
    }
}

/// The commands for a Latin letter with accents. An accent that the default fonts lack is dropped.
fn accented_letter(cluster: &str) -> Option<String> {
    let mut parts = cluster.nfd();
    let letter = parts.next().filter(char::is_ascii_alphabetic)?;
    let accent = |mark| {
        Some(match mark {
            '\u{300}' => '`',
            '\u{301}' => '\'',
            '\u{302}' => '^',
            '\u{303}' => '~',
            '\u{304}' => '=',
            '\u{306}' => 'u',
            '\u{307}' => '.',
            '\u{308}' => '"',
            '\u{30a}' => 'r',
            '\u{30b}' => 'H',
            '\u{30c}' => 'v',
            '\u{323}' => 'd',
            '\u{326}' | '\u{327}' => 'c',
            _ => return None,
        })
    };
    // TeX cannot stack accents.
    Some(match parts.find_map(accent) {
        None => letter.into(),
        Some(accent) if "ij".contains(letter) && !"dc".contains(accent) => {
            format!("\\{accent}{{\\{letter}}}")
        }
        Some(accent) => format!("\\{accent}{{{letter}}}"),
    })
}

fn symbol(character: char) -> Option<&'static str> {
    Some(match character {
        '#' => r"\#",
        '$' => r"\$",
        '%' => r"\%",
        '&' => r"\&",
        '_' => r"\_",
        '{' => r"\{",
        '}' => r"\}",
        '\\' => r"\textbackslash{}",
        '^' => r"\textasciicircum{}",
        '~' => r"\textasciitilde{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        // These could join the next into a dash or a quotation mark, or end an optional argument.
        '-' => "{-}",
        '`' => "{`}",
        '\'' => "{'}",
        '"' => "{\"}",
        '[' => "{[}",
        ']' => "{]}",
        'ß' => r"\ss{}",
        'æ' => r"\ae{}",
        'Æ' => r"\AE{}",
        'œ' => r"\oe{}",
        'Œ' => r"\OE{}",
        'ø' => r"\o{}",
        'Ø' => r"\O{}",
        'ł' => r"\l{}",
        'Ł' => r"\L{}",
        'ı' => r"\i{}",
        '–' => r"\textendash{}",
        '—' => r"\textemdash{}",
        '“' => r"\textquotedblleft{}",
        '”' => r"\textquotedblright{}",
        '×' => r"$\times$",
        _ => return None,
    })
}
