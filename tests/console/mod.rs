//! The web console: its flows in headless Chromium, and its files and cookies over plain HTTP.

pub mod browser;
mod elsewhere;

mod accords;
mod atlas;
mod cookies;
mod cors;
mod files;
mod isolation;
mod operator;
mod owner;
mod snippets;
mod social;
mod sub_path;
mod tasks;
mod visitor;
