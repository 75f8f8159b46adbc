//! A progress bar on stderr, for loads that take long enough to need one.

use std::io::{self, IsTerminal};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};
use indicatif::{ProgressBar, ProgressStyle};
use lacuna_project::Progress;

const DELAY: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);

pub(crate) fn showing<T>(load: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    // Under `-v` the log tells the same, and would tear the bar.
    if !io::stderr().is_terminal() || tracing::enabled!(tracing::Level::INFO) {
        return load(progress);
    }
    let (loading, finished) = bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut bar, mut wait) = (None, DELAY);
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let (bar, (done, total)) = (bar.get_or_insert_with(new_bar), progress.get());
                bar.set_length(total);
                bar.set_position(done);
                bar.tick();
                wait = FRAME;
            }
            bar.inspect(ProgressBar::finish_and_clear);
        });
        let _loading = loading;
        load(progress)
    })
}

fn new_bar() -> ProgressBar {
    let template = "{spinner} Analysing [{bar:30}] {bytes} of {total_bytes} of history";
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    ProgressBar::new(0).with_style(style.progress_chars("=> "))
}
