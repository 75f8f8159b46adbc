//! Recorded answers that stand in for the host, the network and the disk.

use lacuna_db::yaml::{self, Node};
use lacuna_db::{Db, File, paths};

use crate::fields::{self, Fields, Result, text_of};
use crate::{LoadError, Map, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostCassette {
    pub match_on: Vec<String>,
    pub episodes: Vec<Episode>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episode {
    /// `match.handler`.
    pub handler: String,
    /// The rest of `match`.
    pub conditions: Map,
    pub data: Value,
    pub error: String,
    pub infra_error: String,
    /// `replay: any`.
    pub reusable: bool,
}

#[salsa::tracked]
pub fn host_cassette(db: &dyn Db, file: File) -> Result<HostCassette> {
    let root = with_includes(db, file, &fields::parse(db, file)?)?;
    let fields = Fields::new(file, &root, "a cassette")?;
    if fields.text("kind")? != "host_cassette" {
        return Err(fields.error("kind", "`kind` must be host_cassette"));
    }
    let episode = |episode: &Fields| {
        let (conditions, response) = (episode.fields("match")?, episode.fields("response")?);
        Ok(Episode {
            handler: conditions.text("handler")?,
            conditions: conditions.except(&["handler"]),
            data: response.value("data"),
            error: response.text("error")?,
            infra_error: response.text("infra_error")?,
            reusable: episode.text("replay")? == "any",
        })
    };
    Ok(HostCassette {
        match_on: fields.texts("match_on")?,
        episodes: fields.items("episodes")?.iter().map(episode).collect::<Result<_>>()?,
    })
}

/// The tree with each `!include FILE` replaced: by its data for a JSON file, else by its text.
fn with_includes(db: &dyn Db, file: File, node: &Node) -> Result<Node> {
    let inline = |node| with_includes(db, file, node);
    let value = match &node.value {
        yaml::Value::Scalar(scalar) if scalar.tag.as_deref() == Some("!include") => {
            let name = &scalar.text;
            included(db, db.file(&paths::resolve(crate::directory_of(db, file), name))).map_err(
                |error| LoadError::new(file, node.start, format!("!include {name}: {error}")),
            )?
        }
        yaml::Value::Scalar(_) => return Ok(node.clone()),
        yaml::Value::Sequence(items) => {
            yaml::Value::Sequence(items.iter().map(inline).collect::<Result<_>>()?)
        }
        yaml::Value::Mapping(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok((key.clone(), inline(value)?)));
            yaml::Value::Mapping(entries.collect::<Result<_>>()?)
        }
    };
    Ok(Node { value, start: node.start, end: node.end })
}

fn included(db: &dyn Db, file: File) -> Result<yaml::Value> {
    let text = text_of(db, file)?;
    if file.path(db).extension() != Some("json") {
        return Ok(yaml::Value::Scalar(yaml::Scalar {
            text: text.into(),
            plain: false,
            tag: None,
        }));
    }
    // Through JSON first: YAML has no surrogate pairs, and takes much that JSON refuses.
    let error = |message: String| LoadError::new(file, Default::default(), message);
    let json: serde_json::Value = serde_json::from_str(text).map_err(|e| error(e.to_string()))?;
    let document = yaml::parse(&json.to_string()).map_err(|e| error(e.message))?;
    document.root.map(|root| root.value).ok_or_else(|| error("the file is empty".into()))
}

/// A YAML file as plain data: a Starlark cassette, or a script's sidecar.
#[salsa::tracked]
pub fn data_file(db: &dyn Db, file: File) -> Result<Value> {
    Ok(Value::from_yaml(&fields::parse(db, file)?))
}
