//! Where a result goes. A file appears whole or not at all.

use std::cell::{Cell, RefCell};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::output::complain;
use crate::error::{Context, Result, refuse};
use crate::store::{self, Draft};

#[derive(clap::Args)]
pub struct Destination {
    /// Write the result to this file instead of standard output
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// The unfinished file, while the results of a collection are being written to it.
    #[arg(skip)]
    draft: RefCell<Option<Draft>>,

    #[arg(skip)]
    has_begun: Cell<bool>,

    /// Whether the reader has all that it wants, as with `| head`.
    #[arg(skip)]
    is_closed: Cell<bool>,
}

/// Takes a piece of text, and returns whether more is wanted.
pub type Sink<'a> = dyn FnMut(&str) -> Result<bool> + 'a;

/// Refuses a path that cannot take a new file now, and not after days of work.
pub fn check_place(option: &str, path: &Path) -> Result<()> {
    if path.is_dir() {
        refuse!("{option} {}: that is a folder", path.display());
    }
    let folder = store::folder_of(path);
    if !folder.is_dir() {
        refuse!("{option} {}: there is no folder {}", path.display(), folder.display());
    }
    if is_device(path) {
        Ok(())
    } else {
        Draft::create(path).map(drop).or_else(|error| refuse!("{option}: {error}"))
    }
}

/// Whether it is something like a pipe or `/dev/stdout`, which a file must not replace.
pub fn is_device(path: &Path) -> bool {
    path.exists() && !path.is_file()
        || path.starts_with("/dev/fd")
        || path == "/dev/stdout"
        || path == "/dev/stderr"
}

impl Destination {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    pub fn check(&self) -> Result<()> {
        if self.draft.borrow().is_some() {
            return Ok(());
        }
        self.output.as_ref().map_or(Ok(()), |path| check_place("--output", path))
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.get()
    }

    /// Writes all that `produce` hands to its sink.
    pub fn stream(&self, produce: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
        self.check()?;
        let (mut device, name): (Box<dyn Write>, &Path) = match &self.output {
            None => (Box::new(std::io::stdout()), "standard output".as_ref()),
            Some(path) if is_device(path) => (Box::new(store::open_to_append(path)?), path),
            Some(path) => {
                let mut draft = Draft::create(path)?;
                produce(&mut |text| draft.write(text.as_bytes()).map(|()| true))?;
                return draft.publish();
            }
        };
        produce(&mut |text| match device.write_all(text.as_bytes()).and_then(|()| device.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.is_closed.set(true);
                Ok(false)
            }
            result => result.context("write", name).map(|()| true),
        })
    }

    /// Writes a result. One that is `for_reading` is set off from the one before it.
    pub fn deliver(&self, text: &str, for_reading: bool) -> Result<()> {
        let gap = if self.has_begun.replace(true) && for_reading { "\n" } else { "" };
        let text = format!("{gap}{text}");
        if let Some(draft) = &mut *self.draft.borrow_mut() {
            return draft.write(text.as_bytes());
        }
        self.stream(|sink| sink(&text).map(drop))
    }

    /// Runs `work`, whose results all go to one file. That takes its name once `work` has succeeded.
    pub fn gather<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let Some(path) = self.path().filter(|path| !is_device(path)) else { return work() };
        self.check()?;
        self.draft.replace(Some(Draft::create(path)?));
        let result = work();
        match self.draft.take().filter(|_| self.has_begun.get()) {
            Some(draft) if result.is_ok() => draft.publish()?,
            Some(draft) => {
                complain(&format!("the results so far are in {}", draft.abandon().display()))
            }
            None => {}
        }
        result
    }
}
