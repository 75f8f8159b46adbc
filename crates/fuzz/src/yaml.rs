//! The YAML tree, and the writing and editing of it.

use lacuna_yaml::{self as yaml, Node};

use crate::assert_within;

pub fn check(text: &str) {
    let root = match yaml::parse(text) {
        Ok(document) => document.root,
        Err(error) => {
            return assert_within(text, error.position);
        }
    };
    let Some(root) = root else { return };
    assert_within(text, root.start);
    for written in [root.to_block(), root.to_flow().into_owned()] {
        assert_means(&written, &root);
    }

    let item = Node::mapping([("id", Node::text("new"))]);
    let keys = root.entries().map(|(key, ..)| key).take(3);
    for key in keys.chain(["steps"]) {
        if let Some(insertion) = yaml::append(text, key, std::slice::from_ref(&item), Some("# c")) {
            let items = root.list(key).iter().chain([&item]).cloned();
            assert_means(&insertion.apply(text), &root.with(&[key], Node::sequence(items)));
        }
        for path in [&[key][..], &[key, "id"], &[key, "0", "id"]] {
            if let Some(edited) = yaml::set(text, path, &Node::text("new")) {
                assert_means(&edited, &root.with(path, Node::text("new")));
            }
        }
    }
}

#[track_caller]
fn assert_means(text: &str, tree: &Node) {
    let read = yaml::parse(text).map(|document| document.root.as_ref().map(Node::canonical));
    assert_eq!(read, Ok(Some(tree.canonical())), "{text}");
}
