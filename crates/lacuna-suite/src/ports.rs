//! The `ports` of a service.

use lacuna_yaml::Node;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PortFault {
    Malformed,
    Repeated,
    Privileged,
    PinnedTwice,
    PinsHttpPort,
}

impl PortFault {
    pub(crate) fn cause(self) -> &'static str {
        match self {
            Self::Malformed => {
                "each of 'ports' must be a port from 1 to 65535, or \"host:container\""
            }
            Self::Repeated => "'ports' lists a container port twice",
            Self::Privileged => "a host port in 'ports' must be 1024 or more",
            Self::PinnedTwice => "a host port in 'ports' is pinned twice",
            Self::PinsHttpPort => "'ports' may not pin the service's 'httpPort'",
        }
    }
}

/// Reports each item at fault by its index. `pinned` gathers the host ports of a whole file.
pub(crate) fn check(
    service: &Node,
    items: &[Node],
    pinned: &mut FxHashSet<u16>,
    mut report: impl FnMut(usize, PortFault),
) {
    let http_port =
        service.get("httpPort").and_then(Node::as_str).and_then(|text| text.parse().ok());
    let mut declared = FxHashSet::default();
    for (index, item) in items.iter().enumerate() {
        let fault = match parse_mapping(item.as_str().unwrap_or_default()) {
            None => PortFault::Malformed,
            Some((_, container)) if !declared.insert(container) => PortFault::Repeated,
            Some((Some(..1024), _)) => PortFault::Privileged,
            Some((Some(host), _)) if !pinned.insert(host) => PortFault::PinnedTwice,
            Some((Some(_), container)) if http_port == Some(container) => PortFault::PinsHttpPort,
            Some(_) => continue,
        };
        report(index, fault);
    }
}

fn parse_mapping(text: &str) -> Option<(Option<u16>, u16)> {
    match text.split_once(':') {
        Some((host, container)) => Some((Some(parse(host)?), parse(container)?)),
        None => Some((None, parse(text)?)),
    }
}

pub(crate) fn parse(text: &str) -> Option<u16> {
    text.parse().ok().filter(|_| !text.starts_with(['0', '+']))
}
