//! The variables of a suite of edge cases, under names that clash with none.

use lacuna_yaml::Node;

use super::request::Request;
use crate::assemble::free_name;

/// Those that the request uses, then the dataset's own.
pub(super) struct Variables {
    pub(super) all: Vec<(String, Node)>,
    inherited: usize,
    /// Every name that the request's suite sets, since the runner would let it win.
    taken: Vec<String>,
}

impl Variables {
    pub(super) fn new(request: &Request, set_up: &[Node]) -> Self {
        let all = request.variables(set_up);
        Self { inherited: all.len(), all, taken: request.names_set() }
    }

    pub(super) fn placeholder(&mut self, column: &str, text: &str) -> Node {
        let own = self.all[self.inherited..].iter().find(|(_, value)| value.as_str() == Some(text));
        let name = own.map(|(name, _)| name.clone()).unwrap_or_else(|| {
            let name = free_name(column, '_', |name| self.taken.iter().any(|taken| taken == name));
            self.taken.push(name.clone());
            self.all.push((name.clone(), Node::text(text)));
            name
        });
        Node::text(format!("{{{name}}}"))
    }
}
