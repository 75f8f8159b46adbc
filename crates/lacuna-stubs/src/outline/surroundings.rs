//! Gathers, during the walk, what [`intent`] judges: the notes and the owner of each function.

use std::ops::Range;

use lacuna_syntax::Pattern;
use lacuna_syntax::nodes::last_name;
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use crate::dialect::role::{ClassHead, Function};
use crate::intent::{self, Intent, Member, Notes, Owner};

/// Notes speak of the next function or class, unless one of these or a long way lies between.
static BREAK: Pattern = Pattern::new(r"[;}]|\n\s*\n");
const FARTHEST_NOTE: usize = 200;

/// Indices of a function and of what it belongs to. Zero is the top level.
#[derive(Clone, Copy, Default)]
pub(super) struct Where {
    member: usize,
    owner: usize,
}

#[derive(Default)]
pub(super) struct Surroundings<'t> {
    source: &'t str,
    members: Vec<Member<'t>>,
    owners: Vec<Owner<'t>>,
    /// The notes that wait for a function or class, where they end, and which function they are in.
    leading: (Notes, usize, usize),
    raises: Vec<(Where, Notes)>,
    /// The owners that are Go's receivers. Each has one method.
    receivers: Vec<usize>,
}

impl<'t> Surroundings<'t> {
    pub(super) fn new(source: &'t str) -> Self {
        let (leading, raises, receivers) = Default::default();
        Self {
            source,
            members: vec![Member::default()],
            owners: vec![Owner::default()],
            leading,
            raises,
            receivers,
        }
    }

    /// A comment or an attribute counts for the function that it is in, and for what it leads.
    pub(super) fn note(&mut self, at: Where, span: Range<usize>, notes: Notes) {
        if at.member > 0 {
            self.members[at.member].notes |= notes;
        }
        let before = self.source[..span.start].trim_end_matches([' ', '\t']);
        if before.is_empty() || before.ends_with(['\n', '[', '{']) {
            let mut leading = self.take_leading(at, span.start);
            leading |= notes;
            self.leading = (leading, span.end, at.member);
        }
    }

    pub(super) fn docstring(&mut self, at: Where, notes: Notes) {
        match at {
            Where { member: 0, owner: 0 } => {}
            Where { member: 0, owner } => self.owners[owner].notes |= notes,
            Where { member, .. } => self.members[member].notes |= notes,
        }
    }

    pub(super) fn open_class(&mut self, at: Where, start: usize, head: &ClassHead<'t>) -> Where {
        let bases = head.bases.iter().map(|base| last_name(base)).collect();
        let notes = self.take_leading(at, start);
        let ClassHead { name, allows_bodiless, .. } = *head;
        self.owners.push(Owner { name, bases, notes, allows_bodiless, ..Owner::default() });
        Where { member: 0, owner: self.owners.len() - 1 }
    }

    pub(super) fn open_function(
        &mut self,
        at: Where,
        node: Node<'t>,
        function: &Function<'t>,
    ) -> Where {
        let mut owner = at.owner;
        if let Some(name) = function.receiver {
            owner = self.owners.len();
            self.receivers.push(owner);
            self.owners.push(Owner { name, ..Owner::default() });
        }
        // A C# property's `=> false` is its own body.
        let body = node.child_by_field_name("body").unwrap_or(node);
        self.owners[owner].add_method(function.name, &self.source[body.byte_range()]);
        let is_overridable =
            at.member == 0 && function.signature.is_some_and(|signature| !signature.is_static);
        let notes = self.take_leading(at, node.start_byte());
        let Function { name, is_default, .. } = *function;
        self.members.push(Member { name, notes, is_overridable, is_default });
        Where { member: self.members.len() - 1, owner }
    }

    pub(super) fn call(&mut self, at: Where, name: &'t str) {
        self.owners[at.owner].calls.insert(name);
    }

    pub(super) fn raise(&mut self, at: Where, notes: Notes) {
        self.raises.push((at, notes));
    }

    /// One for each raise, in their order.
    pub(super) fn intents(&mut self, path: &str) -> impl Iterator<Item = Option<Intent>> {
        for (at, _) in &self.raises {
            self.owners[at.owner].finished.remove(self.members[at.member].name);
        }
        let file = self.raises.first().and_then(|_| intent::of_file(path, self.source));
        let Self { raises, members, owners, receivers, .. } = self;
        // Go declares no overrides. A working method of the same name is the sign of one.
        let working: FxHashSet<_> =
            receivers.iter().flat_map(|&it| &owners[it].finished).copied().collect();
        raises.iter().map(move |&(at, mut notes)| {
            let member = &members[at.member];
            notes |= member.notes;
            let is_overridable = member.is_overridable || working.contains(member.name);
            intent::of(file, &owners[at.owner], &Member { notes, is_overridable, ..*member })
        })
    }

    fn take_leading(&mut self, at: Where, start: usize) -> Notes {
        let (notes, end, member) = std::mem::take(&mut self.leading);
        let between = self.source.get(end..start).filter(|it| it.len() <= FARTHEST_NOTE);
        // A blank line may follow a block comment.
        let is_block = self.source[..end].ends_with("*/");
        let between = between.map(|it| if is_block { it.trim_start() } else { it });
        if member == at.member && between.is_some_and(|it| !BREAK.is_in(it)) {
            notes
        } else {
            Notes::default()
        }
    }
}
