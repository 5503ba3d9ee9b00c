//! The MCP server's table in a `config.toml`, edited in place so that all else keeps its form.

use std::iter;

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::{Edit, Owner, Program};

const SERVERS: &str = "mcp_servers";
const NAME: &str = "beacon";
const NODE_SCRIPTS: [&str; 1] = ["mcp/server.js"];

pub fn add(text: &str, program: &Program) -> Result<Edit, String> {
    let mut config = parse(text)?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = config.entry(SERVERS).or_insert(implicit.into());
    let empty = if servers.is_inline_table() {
        Item::from(Table::new().into_inline_table())
    } else {
        Item::from(Table::new())
    };
    let servers = servers.as_table_like_mut().ok_or(format!("{SERVERS} must be a table"))?;
    let found = servers.get(NAME).map(|server| owner(server, program));
    let taken = format!("{SERVERS}.{NAME} is another server: give that one a different name");
    let server = servers.entry(NAME).or_insert(empty).as_table_like_mut();
    let server = server.filter(|_| found != Some(Owner::Other)).ok_or(taken)?;

    let args = program.args("mcp");
    let is_current = words(server).into_iter().eq(iter::once(&program.path).chain(&args));
    if is_current || found == Some(Owner::Adapted) {
        return Ok(Edit { text: text.to_owned(), found: found.into_iter().collect() });
    }
    set(server, "command", program.path.as_str().into());
    set(server, "args", Array::from_iter(args).into());
    Ok(Edit { text: print_like(text, &config), found: found.into_iter().collect() })
}

/// A table to which the user has added stays. It does no harm: of one name, Codex runs one server.
pub fn remove(text: &str, program: &Program) -> Result<Edit, String> {
    let mut config = parse(text)?;
    if let Some(servers) = config.get_mut(SERVERS).and_then(Item::as_table_like_mut)
        && let Some(server) = servers.get(NAME)
        && let found = owner(server, program)
        && found.gives_way()
        && server.as_table_like().is_some_and(|server| server.len() == 2)
        && !has_comments(server)
    {
        servers.remove(NAME);
        return Ok(Edit { text: print_like(text, &config), found: vec![found] });
    }
    Ok(Edit { text: text.to_owned(), found: Vec::new() })
}

/// A comment above the heading belongs to the table too, whatever it is about.
fn has_comments(server: &Item) -> bool {
    let above = server.as_table().and_then(|table| table.decor().prefix()?.as_str());
    above.unwrap_or_default().contains('#') || server.to_string().contains('#')
}

fn owner(server: &Item, program: &Program) -> Owner {
    let words = server.as_table_like().map(words).unwrap_or_default();
    program.owner(&words, "mcp", &NODE_SCRIPTS)
}

fn words(server: &dyn TableLike) -> Vec<&str> {
    let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
    server
        .get("command")
        .and_then(Item::as_str)
        .into_iter()
        .chain(args.flat_map(Value::as_str))
        .collect()
}

/// Keeps the comments around a value that it replaces.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    let slot = table.entry(key).or_insert(Item::None);
    if let Some(old) = slot.as_value() {
        value.decor_mut().clone_from(old.decor());
    }
    *slot = value.into();
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|why: toml_edit::TomlError| why.to_string().trim_end().to_owned())
}

/// The library ends every line with a bare line feed.
fn print_like(original: &str, config: &DocumentMut) -> String {
    let text = config.to_string();
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
