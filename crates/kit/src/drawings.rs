//! Files that draw a start, and perhaps a goal after it.

/// Rows, each with the number of its line.
pub type Drawing<'a> = Vec<(usize, &'a str)>;

/// True for a remark or a title. A `#` may also be a wall, but no row has a word after that.
pub fn is_comment(line: &str) -> bool {
    let line = line.trim();
    let is_word = |word: &str| {
        word.chars().filter(char::is_ascii_lowercase).any(|letter| !"ox".contains(letter))
            && word.len() > 2
    };
    let is_header = line
        .split_once(':')
        .is_some_and(|(key, _)| ["title", "name", "author"].contains(&&*key.trim().to_lowercase()));
    line.starts_with(';')
        || line.starts_with("//")
        || is_header
        || line.starts_with("# ") && line.split(' ').any(is_word)
}

/// A blank line or the word `goal` ends the start. An error has the number of its line.
pub fn start_and_goal(text: &str) -> Result<(Drawing<'_>, Option<Drawing<'_>>), (usize, String)> {
    let mut drawings = vec![Drawing::new()];
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !is_comment(line)) {
        match &*line.trim().trim_end_matches(':').to_lowercase() {
            "" | "start" | "goal" => drawings.push(Drawing::new()),
            _ => drawings.last_mut().expect("never empty").push((number, line.trim_end())),
        }
    }
    let mut drawings = drawings.into_iter().filter(|rows| !rows.is_empty());
    match (drawings.next(), drawings.next(), drawings.next()) {
        (None, ..) => Err((1, "there is no board".into())),
        (_, _, Some(third)) => Err((
            third[0].0,
            "this is a third drawing; a blank line may only part the start from the goal, and a title begins with ;".into(),
        )),
        (Some(start), goal, None) => Ok((start, goal)),
    }
}
