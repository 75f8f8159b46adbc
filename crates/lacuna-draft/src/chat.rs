//! The JSON of the chat-completions API.

use crate::Prompt;
use lacuna_project::ModelConfig;
use lacuna_yaml::Node;
use serde::Serialize;
use serde_json::Value;

use crate::usage::Tokens;

const DEFAULT_MAX_TOKENS: u32 = 4096;

#[derive(Serialize)]
pub(crate) struct Request<'a> {
    model: Option<&'a str>,
    messages: Vec<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Node>,
}

#[derive(Serialize)]
struct Message {
    role: &'static str,
    content: String,
}

/// What an endpoint has said that it does not take.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// Local servers know the old name, and OpenAI's reasoning models only the new one.
    renames_max_tokens: bool,
    format: Format,
}

/// How JSON is asked for, from the strictest down. The instructions always ask for it too.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Format {
    #[default]
    Schema,
    Object,
    Unsaid,
}

impl Dialect {
    /// After the message of a 400.
    pub(crate) fn corrected(self, complaint: &str) -> Self {
        let complaint = complaint.to_lowercase().replace(' ', "_");
        let words = [
            "response_format",
            "response_schema",
            "json_schema",
            "json_object",
            "json_mode",
            "structured_output",
        ];
        Self {
            renames_max_tokens: self.renames_max_tokens
                || complaint.contains("max_completion_tokens"),
            format: match self.format {
                kept if !words.iter().any(|word| complaint.contains(word)) => kept,
                Format::Schema => Format::Object,
                Format::Object | Format::Unsaid => Format::Unsaid,
            },
        }
    }
}

pub(crate) fn max_tokens(config: Option<&ModelConfig>) -> u32 {
    config.and_then(|config| config.max_tokens).unwrap_or(DEFAULT_MAX_TOKENS)
}

/// The body of the first request for this prompt.
pub fn request_body(config: Option<&ModelConfig>, prompt: &Prompt) -> String {
    Request::new(config, prompt, None, Dialect::default()).to_json()
}

impl<'a> Request<'a> {
    /// `repair` is a former reply, and what was wrong with it.
    pub(crate) fn new(
        config: Option<&'a ModelConfig>,
        prompt: &Prompt,
        repair: Option<(&str, &str)>,
        dialect: Dialect,
    ) -> Self {
        let mut messages = vec![("system", prompt.instructions), ("user", &prompt.data)];
        messages.extend(
            repair.into_iter().flat_map(|(reply, faults)| [("assistant", reply), ("user", faults)]),
        );
        // Not `strict`, which allows no optional member and no free map.
        let schema =
            Node::mapping([("name", Node::text("reply")), ("schema", prompt.schema.clone())]);
        let limit = max_tokens(config);
        Self {
            model: config.map(|config| config.name.as_str()),
            messages: messages
                .into_iter()
                .map(|(role, it)| Message { role, content: it.into() })
                .collect(),
            max_tokens: (!dialect.renames_max_tokens).then_some(limit),
            max_completion_tokens: dialect.renames_max_tokens.then_some(limit),
            response_format: match dialect.format {
                Format::Schema => Some(Node::mapping([
                    ("type", Node::text("json_schema")),
                    ("json_schema", schema),
                ])),
                Format::Object => Some(Node::mapping([("type", Node::text("json_object"))])),
                Format::Unsaid => None,
            },
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a request has string keys")
    }
}

pub(crate) struct Reply {
    pub(crate) ending: Ending,
    pub(crate) text: String,
    pub(crate) tokens: Option<Tokens>,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Ending {
    Whole,
    /// At the limit of tokens.
    Cut,
    /// At the limit, with most of it spent before the answer began.
    Thinking,
    /// By the model, or by a filter.
    Refused,
}

impl Reply {
    /// `None` if this is no chat completion.
    pub(crate) fn read(body: &Value) -> Option<Self> {
        let choice = body.pointer("/choices/0").filter(|choice| choice["error"].is_null())?;
        let refusal = choice["message"]["refusal"].as_str().filter(|text| !text.is_empty());
        let ending = match choice["finish_reason"].as_str() {
            Some("error") => return None,
            Some("content_filter") => Ending::Refused,
            _ if refusal.is_some() => Ending::Refused,
            Some("length") if went_on_thinking(&choice["message"], &body["usage"]) => {
                Ending::Thinking
            }
            Some("length") => Ending::Cut,
            _ => Ending::Whole,
        };
        let text = refusal.or(choice["message"]["content"].as_str()).unwrap_or_default().to_owned();
        let count = |key: &str| body["usage"][key].as_u64();
        let tokens = count("prompt_tokens").zip(count("completion_tokens"));
        Some(Self {
            ending,
            text,
            tokens: tokens.map(|(prompt, completion)| Tokens { prompt, completion }),
        })
    }

    /// The object in the text, which a model that is held to no schema may wrap in talk or a fence.
    pub(crate) fn json(&self) -> Result<Value, String> {
        if self.ending == Ending::Cut {
            return Err(
                "the reply was cut off at the limit of tokens; it must be shorter".to_owned()
            );
        }
        serde_json::from_str(&self.text).or_else(|_| {
            let answer = self.text.rsplit("</think>").next().unwrap_or_default();
            let object = answer
                .find('{')
                .zip(answer.rfind('}'))
                .and_then(|(from, to)| answer.get(from..=to));
            serde_json::from_str(object.unwrap_or(answer))
                .map_err(|error| format!("the reply is not JSON: {error}"))
        })
    }
}

/// Servers show thinking as a count, as a field beside the answer, or in tags before it.
fn went_on_thinking(message: &Value, usage: &Value) -> bool {
    let text = |key: &str| message[key].as_str().unwrap_or_default().trim();
    let (thought, answer) = match text("content").rsplit_once("</think>") {
        Some(parts) => parts,
        None if text("content").starts_with("<think>") => (text("content"), ""),
        None => (text("reasoning_content").max(text("reasoning")), text("content")),
    };
    let counted = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
    answer.is_empty()
        || thought.len() > answer.len()
        || counted
            .zip(usage["completion_tokens"].as_u64())
            .is_some_and(|(part, all)| part > all / 2)
}
