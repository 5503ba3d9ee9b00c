//! The lines that an answer rests on.

use super::{Knowledge, catalogue::Item, contract::Source};
use crate::{
    Project,
    manifest::{Citation, Field},
    text,
};

impl Knowledge {
    /// Where the item is written, after whatever it cites itself.
    pub(super) fn sources_of(&self, item: Item<'_>) -> Vec<Source> {
        let cited = |citations: &[Field<Citation>], entry: Option<Source>| {
            citations.iter().map(|citation| Source::from(&**citation)).chain(entry).collect()
        };
        match item {
            Item::Concept(concept) => {
                cited(&concept.sources, self.entry(concept.field(), concept, item.status()))
            }
            Item::Guardrail(guardrail) => {
                cited(&guardrail.sources, self.entry(guardrail.field(), guardrail, item.status()))
            }
            Item::Section(doc, section) => {
                let (path, lines) = (doc.path.as_str(), section.lines.clone());
                vec![Source::new("doc", item.title(), path, lines, item.status())]
            }
            Item::Fact(fact) => {
                let (path, lines) = (&self.project.manifest_name, fact.lines.clone());
                vec![Source::new("manifest", item.title(), path, lines, item.status())]
            }
        }
    }

    pub(super) fn sources_of_all<'a>(
        &self,
        items: impl IntoIterator<Item = Item<'a>>,
    ) -> Vec<Source> {
        text::distinct(items.into_iter().flat_map(|item| self.sources_of(item)))
    }

    /// The `project` and the `purpose` of the manifest.
    pub(super) fn project_sources(&self) -> Vec<Source> {
        let manifest = &self.project.manifest;
        let title = format!("{} beacon manifest", self.project.name());
        let parts = [self.part(&title, &manifest.project), self.part("purpose", &manifest.purpose)];
        parts.into_iter().flatten().collect()
    }

    /// The `agent_guidance` and the `build_and_test` of the manifest.
    pub(super) fn guidance_sources(&self) -> impl Iterator<Item = Source> {
        let manifest = &self.project.manifest;
        let guidance = self.part("agent_guidance", &manifest.agent_guidance);
        guidance.into_iter().chain(self.part("build_and_test", &manifest.build_and_test))
    }

    /// A value at the top of the manifest, if it is there.
    pub(super) fn part<T>(&self, title: &str, part: &Field<T>) -> Option<Source> {
        let Project { manifest, manifest_name, .. } = &self.project;
        let (lines, status) =
            (self.outline.lines_of_part(part.position?), manifest.project.status());
        Some(Source::new("manifest", title.to_owned(), manifest_name, lines, status))
    }

    fn entry<T>(&self, title: String, entry: &Field<T>, status: &str) -> Option<Source> {
        let lines = self.outline.lines_of_entry(entry.position?);
        Some(Source::new("manifest", title, &self.project.manifest_name, lines, status))
    }
}
