//! `lacuna serve`: the main loop's snapshots over HTTP, on the loopback interface only.

mod guard;
mod page;
mod routes;
mod snapshot;

use std::net::{Ipv4Addr, TcpListener};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use lacuna_project::{Error, Handle, Jobs, MainLoop, Projects};
use serde_json::json;
use tokio::sync::watch;

use self::guard::Guard;
use self::page::LivePage;
use self::snapshot::{Published, Snapshot};
use crate::failure;

pub struct Daemon {
    listener: TcpListener,
    guard: Guard,
}

/// What every request can reach.
struct Shared {
    published: watch::Receiver<Arc<Published>>,
    jobs: Jobs<Projects>,
    page: Mutex<LivePage>,
    /// Sent after each batch of changes. The page shows more than a snapshot has.
    batches: watch::Receiver<()>,
}

impl Daemon {
    /// Port 0 picks a free one.
    pub fn bind(port: u16) -> Result<Self, Error> {
        let cannot_listen = format!("cannot listen on 127.0.0.1:{port}");
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failure(&cannot_listen))?;
        let port = listener.local_addr().map_err(failure(&cannot_listen))?.port();
        Ok(Self { listener, guard: Guard { port, token: random_hex::<32>()? } })
    }

    /// Serves until the loop stops. `announce` gets the line that tells clients where to go, and
    /// `warn` each snapshot's warnings.
    pub fn run(
        self,
        main_loop: MainLoop<Projects>,
        announce: impl FnOnce(&str) -> Result<(), Error>,
        mut warn: impl FnMut(&[lacuna_db::Warning]),
    ) -> Result<(), Error> {
        // Random, so that no revision of an earlier process is ever a current one.
        let first = Published::first(random_hex::<8>()?, Snapshot::of(main_loop.workspace()));
        let (sender, published) = watch::channel(Arc::new(first));
        let url = format!("http://127.0.0.1:{}", self.guard.port);
        let address = json!({"url": url, "token": self.guard.token, "page": format!("{url}/?token={}", self.guard.token)});
        let ((batch, batches), page) =
            (watch::channel(()), Mutex::new(LivePage::new(random_hex::<8>()?)));
        self.listen(
            Shared { published, jobs: main_loop.jobs(), page, batches },
            main_loop.handle(),
        )?;
        announce(&address.to_string())?;

        main_loop.run(|projects, _| {
            let snapshot = Snapshot::of(projects);
            warn(&snapshot.warnings);
            let next = sender.borrow().next(snapshot);
            next.into_iter().for_each(|next| drop(sender.send_replace(Arc::new(next))));
            batch.send_replace(());
            ControlFlow::Continue(())
        });
        Ok(())
    }

    fn listen(self, shared: Shared, main_loop: Handle) -> Result<(), Error> {
        let runtime = crate::runtime()?;
        let listener = self.listener.set_nonblocking(true).and_then(|()| {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(self.listener)
        });
        let (listener, routes) =
            (listener.map_err(failure("cannot listen"))?, routes::all(shared, self.guard));
        std::thread::spawn(move || {
            if let Err(error) = runtime.block_on(async { axum::serve(listener, routes).await }) {
                tracing::error!("the server stopped: {error}");
            }
            main_loop.stop();
        });
        Ok(())
    }
}

fn random_hex<const BYTES: usize>() -> Result<String, Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(failure("cannot make a token"))?;
    Ok(hex(&bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
