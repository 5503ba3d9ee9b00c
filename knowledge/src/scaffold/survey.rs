//! What a repository's files say about it.

use std::{collections::VecDeque, fs};

use serde_json::Value;

use crate::{
    Limit, Limits,
    files::{DocPath, Folder, Shelf},
    markdown, text,
};

/// In the order of preference.
const EXTENSIONS: [&str; 5] = [".md", ".markdown", ".rst", ".txt", ""];
const AGENT_README: &str = ".agent/README.md";
const DOCS_FOLDER: &str = "docs";
const TYPESCRIPT_CONFIGS: [&str; 2] = ["tsconfig.json", "tsconfig.base.json"];
const MAX_DESCRIPTION_CHARS: usize = 300;

/// The first whose file is there describes the project.
const TOOLCHAINS: [Toolchain; 6] = [
    Toolchain::new("pyproject.toml", "Python", "pip install -e .", "python -m pytest"),
    Toolchain::new("Cargo.toml", "Rust", "cargo build", "cargo test"),
    Toolchain::new("go.mod", "Go", "go mod download", "go test ./..."),
    Toolchain::new("pnpm-lock.yaml", "JavaScript", "pnpm install", "pnpm test"),
    Toolchain::new("yarn.lock", "JavaScript", "yarn install", "yarn test"),
    Toolchain::new("package.json", "JavaScript", "npm install", "npm test"),
];

#[derive(Debug, Clone, Copy, Default)]
pub struct Toolchain {
    pub file: &'static str,
    pub language: &'static str,
    /// The file that shows the language.
    pub language_file: &'static str,
    pub setup: &'static str,
    pub test: &'static str,
}

impl Toolchain {
    const fn new(
        file: &'static str,
        language: &'static str,
        setup: &'static str,
        test: &'static str,
    ) -> Self {
        Self { file, language, language_file: file, setup, test }
    }
}

pub struct Survey<'a> {
    pub folder: &'a Folder,
    pub limits: Limits,
}

impl Survey<'_> {
    pub fn name(&self) -> String {
        text::label(&self.folder.path().file_name().unwrap_or_default().to_string_lossy())
    }

    /// The README's first line of prose.
    pub fn description(&self) -> Option<String> {
        let page = markdown::parse(&self.read(&self.top_doc("readme")?)?, 1);
        let mut lines = page.sections.iter().flat_map(|section| section.text.lines());
        let prose = lines.find(|line| line.trim_end().ends_with(['.', '!', '。']))?;
        Some(text::shorten(prose, MAX_DESCRIPTION_CHARS))
    }

    /// With a test command only where the project has set one up.
    pub fn toolchain(&self) -> Option<Toolchain> {
        let mut toolchain =
            TOOLCHAINS.into_iter().find(|toolchain| self.has_file(toolchain.file))?;
        let has_tests = match toolchain.language {
            "Python" => self.read(toolchain.file).is_some_and(|text| text.contains("pytest")),
            "JavaScript" => self.package()["scripts"]["test"].is_string(),
            _ => true,
        };
        if toolchain.language == "JavaScript"
            && let Some(file) = self.sign_of_typescript()
        {
            (toolchain.language, toolchain.language_file) = ("TypeScript", file);
        }
        Some(if has_tests { toolchain } else { Toolchain { test: "", ..toolchain } })
    }

    /// The usual docs at the top, then the Markdown under `docs`, level by level.
    pub fn docs(&self) -> Vec<String> {
        let limit = self.limits.get(Limit::Documents);
        let usual = ["readme", "contributing", "agents"].map(|name| self.top_doc(name));
        let mut docs: Vec<_> = usual.into_iter().flatten().collect();
        docs.extend(self.has_file(AGENT_README).then(|| AGENT_README.to_owned()));
        let mut folders = VecDeque::from([DOCS_FOLDER.to_owned()]);
        while docs.len() < limit
            && let Some(folder) = folders.pop_front()
        {
            for (name, is_folder) in self.list(&folder) {
                let path = format!("{folder}/{name}");
                if is_folder {
                    folders.push_back(path);
                } else if path.to_lowercase().ends_with(".md") && self.has_file(&path) {
                    docs.push(path);
                }
            }
        }
        docs.truncate(limit);
        docs
    }

    /// Those of `docs` that fit within the limits on size, and the others.
    pub fn split_by_size(&self, docs: Vec<String>) -> (Vec<String>, Vec<String>) {
        let max_bytes = self.limits.get(Limit::DocumentBytes) as u64;
        let mut room = self.limits.get(Limit::TotalDocumentBytes) as u64;
        docs.into_iter().partition(|path| {
            let bytes = fs::metadata(self.folder.path().join(path)).map_or(0, |file| file.len());
            let fits = bytes <= max_bytes.min(room);
            room -= if fits { bytes } else { 0 };
            fits
        })
    }

    /// `Null` if there is no sound `package.json`.
    fn package(&self) -> Value {
        self.read("package.json").and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    /// A project with a `jsconfig.json` needs the compiler only to check its JavaScript.
    fn sign_of_typescript(&self) -> Option<&'static str> {
        let package = self.package();
        let needs_compiler = ["dependencies", "devDependencies"]
            .into_iter()
            .any(|kind| package[kind]["typescript"].is_string());
        let config = TYPESCRIPT_CONFIGS.into_iter().find(|file| self.has_file(file));
        config.or((needs_compiler && !self.has_file("jsconfig.json")).then_some("package.json"))
    }

    /// The doc at the top that has this name in any case.
    fn top_doc(&self, name: &str) -> Option<String> {
        let entries = self.list("");
        EXTENSIONS.into_iter().find_map(|extension| {
            let wanted = format!("{name}{extension}");
            let mut files = entries.iter().map(|(file, _)| file);
            files.find(|file| file.eq_ignore_ascii_case(&wanted) && self.has_file(file)).cloned()
        })
    }

    /// Each visible entry, and whether it is a folder. A link to one is not, so no walk can loop.
    fn list(&self, folder: &str) -> Vec<(String, bool)> {
        let entries = self.folder.resolve(folder).ok().and_then(|path| fs::read_dir(path).ok());
        let describe = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let is_visible = !name.starts_with('.') && name != "node_modules";
            is_visible.then_some((name, entry.file_type().ok()?.is_dir()))
        };
        let mut entries: Vec<_> =
            entries.into_iter().flatten().flatten().filter_map(describe).collect();
        entries.sort();
        entries
    }

    fn has_file(&self, path: &str) -> bool {
        self.folder.resolve(path).is_ok_and(|target| target.is_file())
    }

    fn read(&self, path: &str) -> Option<String> {
        let max_bytes = self.limits.get(Limit::DocumentBytes);
        text::decode(&self.folder.fetch(&DocPath::new(path).ok()?, max_bytes).ok()?).ok()
    }
}
