//! The catalogue files that add plug-in step types.

use camino::Utf8Path;
use lacuna_db::{Content, Database, Db, FileKind, read_bounded};
use lacuna_suite::Catalogue;
use lacuna_yaml::size_limit;

use crate::{Error, Inputs};

pub(crate) struct Catalogues {
    /// As last seen, and whether it came from a pipe, which can be read only once.
    contents: Vec<(Content, bool)>,
    /// While there is one, the last good catalogue stays in force.
    pub(crate) fault: Option<Error>,
}

impl Catalogues {
    pub(crate) fn load(db: &mut Database, inputs: &Inputs) -> Self {
        let read = |path: &Utf8Path| match db.system().stat(path) {
            Ok(stat) if stat.kind == FileKind::Special => (read_pipe(db, path), true),
            _ => (db.file(path).content(db).clone(), false),
        };
        let contents = inputs.catalogues.iter().map(|path| read(path)).collect();
        let mut catalogues = Self { contents, fault: None };
        catalogues.install(db, inputs);
        catalogues
    }

    /// To be called after the database has refreshed its files.
    pub(crate) fn refresh(&mut self, db: &mut Database, inputs: &Inputs) {
        let mut changed = false;
        for (path, (seen, _)) in
            inputs.catalogues.iter().zip(&mut self.contents).filter(|(_, (_, piped))| !piped)
        {
            let content = db.file(path).content(db);
            if content != seen {
                (*seen, changed) = (content.clone(), true);
            }
        }
        if changed {
            self.install(db, inputs);
        }
    }

    fn install(&mut self, db: &mut Database, inputs: &Inputs) {
        let mut files = inputs.catalogues.iter().zip(&self.contents);
        let catalogue = files.try_fold(Catalogue::built_in(), |catalogue, (path, (content, _))| {
            let path = inputs.display(path);
            match content {
                Ok(source) => catalogue
                    .extended(&source.text)
                    .map_err(|error| Error::Catalogue { path, error }),
                Err(fault) => Err(Error::CatalogueUnreadable { path, fault: fault.clone() }),
            }
        });
        self.fault = catalogue.map(|catalogue| catalogue.install(db)).err();
    }
}

fn read_pipe(db: &Database, path: &Utf8Path) -> Content {
    read_bounded(db.system().open(path)?, 0, size_limit(path))
}
