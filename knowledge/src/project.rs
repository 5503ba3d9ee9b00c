//! A manifest and its docs, read within the limits.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use crate::{
    Acknowledgements, Code, Diagnostic, Limit, Limits, MANIFEST_NAME, Report, checks,
    files::{self, DocPath, Folder, Shelf},
    manifest::{DocEntry, Manifest, or},
    markdown::{self, Section},
    secrets, text,
};

/// A project that could be loaded. Its [`report`](Self::report) may still have errors.
#[derive(Debug)]
pub struct Project {
    pub(crate) manifest: Manifest,
    pub(crate) manifest_name: String,
    pub(crate) manifest_text: String,
    /// Those that could be read, each once.
    pub(crate) docs: Vec<Doc>,
    diagnostics: Vec<Diagnostic>,
    limits: Limits,
}

#[derive(Debug)]
pub(crate) struct Doc {
    pub path: DocPath,
    pub title: String,
    pub role: String,
    pub status: String,
    pub text: String,
    pub sections: Vec<Section>,
}

impl Project {
    /// Reads the manifest at `path`, and its docs from `docs_root` or else from beside it.
    pub fn open(path: &Path, docs_root: Option<&Path>, limits: Limits) -> Result<Self, Diagnostic> {
        let not_found = |why| {
            let message = format!("cannot read {}: {why}", path.display());
            Code::ManifestNotFound.because(message)
        };
        let bytes = files::read(path, limits.get(Limit::ManifestBytes)).map_err(not_found)?;
        let real_path = path.canonicalize().map_err(not_found)?;
        let root = docs_root.or(real_path.parent()).unwrap_or(&real_path);
        let folder = Folder::open(root).map_err(|why| {
            Code::InvalidDocsRoot.because(format!("cannot use {}: {why}", root.display()))
        })?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::load(&name, &bytes, &folder, limits)
    }

    /// Takes the docs from `docs`, by their paths. It reads no file.
    pub fn from_texts(
        manifest: &str,
        docs: &BTreeMap<String, String>,
        limits: Limits,
    ) -> Result<Self, Diagnostic> {
        let shelved =
            docs.iter().filter_map(|(path, text)| Some((DocPath::new(path).ok()?, &**text)));
        Self::load(MANIFEST_NAME, manifest.as_bytes(), &HashMap::from_iter(shelved), limits)
    }

    /// What [`from_texts`](Self::from_texts) needs to load this project elsewhere.
    pub fn to_texts(&self) -> Result<(String, BTreeMap<String, String>), Diagnostic> {
        self.limits.check(Limit::SnapshotBytes, self.manifest_text.len() + self.doc_bytes())?;
        let docs = self.docs.iter().map(|doc| (doc.path.as_str().to_owned(), doc.text.clone()));
        Ok((self.manifest_text.clone(), docs.collect()))
    }

    /// Its name, cut to a line.
    pub fn name(&self) -> String {
        text::label(&self.manifest.project.name)
    }

    /// How many sections its docs have.
    pub fn section_count(&self) -> usize {
        self.docs.iter().map(|doc| doc.sections.len()).sum()
    }

    /// What is wrong with it.
    pub fn report(&self, excuses: &Acknowledgements) -> Report {
        Report::new(self.diagnostics.clone(), excuses, self.limits)
    }

    /// Its [`report`](Self::report), and then what looks like a secret in the manifest and the docs.
    pub fn report_for_publishing(&self, excuses: &Acknowledgements) -> Report {
        let docs = self.docs.iter().map(|doc| (doc.path.as_str(), doc.text.as_str()));
        let files = [(&*self.manifest_name, &*self.manifest_text)].into_iter().chain(docs);
        let secrets = files.flat_map(|(file, text)| secrets::suspected_in(file, text));
        Report::new(self.diagnostics.iter().cloned().chain(secrets).collect(), excuses, self.limits)
    }

    pub(crate) fn doc_bytes(&self) -> usize {
        self.docs.iter().map(|doc| doc.text.len()).sum()
    }

    pub(crate) fn load(
        name: &str,
        bytes: &[u8],
        shelf: &impl Shelf,
        limits: Limits,
    ) -> Result<Self, Diagnostic> {
        limits.check(Limit::ManifestBytes, bytes.len())?;
        let manifest_text = text::decode(bytes).map_err(|why| {
            Code::ManifestInvalid.because(format!("{name}: {why}")).at("", Some(why.line))
        })?;
        let manifest = Manifest::parse(&manifest_text)?;
        let entries = &manifest.canonical_docs;
        let counted = limits.check(Limit::Documents, entries.len());
        counted.map_err(|why| why.at("canonical_docs", entries.line()))?;

        let mut diagnostics = checks::check(&manifest);
        let mut reader = Reader { shelf, limits, docs: Vec::new(), bytes: 0, sections: 0 };
        for entry in entries.iter() {
            let Err(fault) = reader.add(entry) else { continue };
            let fault = fault.at(entry.field(), entry.path.line());
            if fault.code.is_limit() {
                return Err(fault);
            }
            diagnostics.push(fault);
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        let (manifest_name, docs) = (name.to_owned(), reader.docs);
        Ok(Self { manifest, manifest_name, manifest_text, docs, diagnostics, limits })
    }
}

struct Reader<'a, S> {
    shelf: &'a S,
    limits: Limits,
    docs: Vec<Doc>,
    bytes: usize,
    sections: usize,
}

impl<S: Shelf> Reader<'_, S> {
    fn add(&mut self, entry: &DocEntry) -> Result<(), Diagnostic> {
        let path = DocPath::new(&entry.path)?;
        if self.docs.iter().any(|doc| doc.path == path) {
            return Err(Code::CanonicalDocDuplicate.because("is listed twice"));
        }
        let bytes = self.shelf.fetch(&path, self.limits.get(Limit::DocumentBytes))?;
        self.bytes += bytes.len();
        self.limits.check(Limit::DocumentBytes, bytes.len())?;
        self.limits.check(Limit::TotalDocumentBytes, self.bytes)?;
        let text = text::decode(&bytes)
            .map_err(|why| Code::CanonicalDocUnreadable.because(why.to_string()))?;

        let page = markdown::parse(&text, self.limits.get(Limit::Chunks) - self.sections);
        self.sections += page.sections.len();
        self.limits.check(Limit::Chunks, self.sections)?;
        self.docs.push(Doc {
            path,
            title: text::label(or(&entry.title, &page.title)),
            role: text::label(&entry.role),
            status: or(&entry.status, "current").to_owned(),
            text,
            sections: page.sections,
        });
        Ok(())
    }
}
