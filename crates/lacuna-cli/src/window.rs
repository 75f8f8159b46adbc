//! A terminal that `--watch` draws over.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use dialoguer::console::Term;
use lacuna_project::Error;
use lacuna_render::Screen;

use crate::terminal::{Reader, unstyled};

/// Only Unix signals a new size, so it is asked for this often.
const RESIZE_POLL: Duration = Duration::from_millis(250);

pub(crate) struct Window(Arc<Mutex<Drawn>>);

#[derive(Default)]
struct Drawn {
    screen: Screen,
    /// In rows and columns. `None` before the first drawing.
    size: Option<(u16, u16)>,
}

impl Window {
    /// `None` unless stdout is a terminal that can be drawn on, and no log is asked for.
    pub(crate) fn open() -> Option<Self> {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Term::stdout()
            .size_checked()
            .filter(|_| !is_dumb && !tracing::enabled!(tracing::Level::INFO))?;
        let drawn = Arc::<Mutex<Drawn>>::default();
        let watched = Arc::downgrade(&drawn);
        std::thread::spawn(move || {
            while let Some(drawn) = watched.upgrade() {
                let mut state = drawn.lock().unwrap_or_else(PoisonError::into_inner);
                if state.size.is_some_and(|size| size != Term::stdout().size()) {
                    _ = state.draw();
                }
                drop(state);
                std::thread::sleep(RESIZE_POLL);
            }
        });
        Some(Self(drawn))
    }

    pub(crate) fn show(&self, screen: Screen) -> Result<Reader, Error> {
        let mut drawn = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if drawn.size.is_none() || drawn.screen != screen {
            drawn.screen = screen;
            drawn
                .draw()
                .map_err(|it| Error::Write { path: "stdout".into(), cause: it.to_string() })?;
        }
        Ok(Reader::Present)
    }
}

impl Drawn {
    /// The last drawing stays when lacuna ends, with the cursor on the line below it.
    fn draw(&mut self) -> io::Result<()> {
        let terminal = Term::buffered_stdout();
        let (rows, columns) = terminal.size();
        if self.size.replace((rows, columns)).is_none() {
            // What was there scrolls up, and is not lost.
            terminal.write_str(&"\n".repeat(rows.into()))?;
        }
        let has_colour =
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        terminal.move_cursor_to(0, 0)?;
        for line in self.screen.lines(columns.into(), usize::from(rows).saturating_sub(1)) {
            terminal.clear_line()?;
            terminal.write_line(&if has_colour { line } else { unstyled(&line) })?;
        }
        terminal.clear_to_end_of_screen()?;
        terminal.flush()
    }
}
