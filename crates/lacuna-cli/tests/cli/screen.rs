//! `--watch` on a pseudo-terminal, read through a terminal emulator.

use std::io::Read;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::*;

struct Terminal {
    child: Child,
    device: fs::File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Terminal {
    fn start(case: &Case, arguments: &str) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let device =
            fs::File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
        resize(&device, 24, 80);
        let mut command = case.command(arguments);
        command
            .env("TERM", "xterm")
            .stdout(device.try_clone().unwrap())
            .stderr(device.try_clone().unwrap());
        let ((sender, output), mut master) = (channel(), fs::File::from(master));
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = master.read(&mut buffer) {
                _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self {
            child: command.spawn().unwrap(),
            device,
            output,
            emulator: vt100::Parser::new(24, 80, 0),
        }
    }

    /// Waits for a whole screen that has `text`.
    #[track_caller]
    fn showing(&mut self, text: &str) -> String {
        loop {
            let bytes = self.output.recv_timeout(Duration::from_secs(30));
            let bytes = bytes.unwrap_or_else(|_| {
                panic!("wanted {text}, saw\n{}", self.emulator.screen().contents())
            });
            self.emulator.process(&bytes);
            let screen = self.emulator.screen().contents();
            if screen.contains(text) && bytes.ends_with(b"\x1b[0J") {
                return screen;
            }
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn resize(device: &fs::File, ws_row: u16, ws_col: u16) {
    tcsetwinsize(device, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

#[test]
fn the_open_findings_stay_in_view_through_saves_and_a_resize() {
    let case = Case::shop();
    case.run("init");
    let mut terminal = Terminal::start(&case, "check --watch");
    let first = terminal.showing("Watching");
    let best = first.lines().skip_while(|line| *line != "Open").nth(1).unwrap().to_owned();
    assert!(first.starts_with("Failed: 7 errors") && first.contains("help: "), "{first}");
    for number in 8..13 {
        case.write(&format!("suites/new{number}.e2e.yaml"), SUITE);
        let screen = terminal.showing(&format!("Failed: {number} errors"));
        assert!(screen.starts_with("Failed") && screen.contains(&best), "{screen}");
        assert_eq!(screen.matches("+ appeared").count(), 1, "{screen}");
    }
    terminal.emulator.screen_mut().set_size(60, 80);
    resize(&terminal.device, 60, 80);
    assert!(terminal.showing("Suite 'new8'").starts_with("Failed: 12 errors"));

    case.write("lacuna.yaml", "suites: [");
    assert!(terminal.showing("stays in force").starts_with("error: lacuna.yaml"));
}

#[test]
fn a_broken_suite_does_not_read_as_no_findings() {
    let case = Case::new(&[("a.e2e.yaml", SUITE)]);
    let mut terminal = Terminal::start(&case, "plan --watch");
    terminal.showing("suite-never-run");
    case.write("a.e2e.yaml", "steps: [");
    let screen = terminal.showing("warning: a.e2e.yaml");
    assert!(screen.starts_with("Incomplete: 1 suite cannot be analysed."), "{screen}");
}
