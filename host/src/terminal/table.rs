//! Recognises a table in text, and splits one that is too wide into parts, one below the other.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::line::{self, GAP, LEAST_ROOM};

pub struct Table<'a> {
    indent: &'a str,
    /// The header is the first.
    rows: Vec<Vec<&'a str>>,
    widths: Vec<usize>,
}

impl<'a> Table<'a> {
    /// A header, and the lines after it whose cells start in its columns.
    pub fn at_start_of(lines: &[&'a str], starts_the_text: bool) -> Option<Self> {
        let ([header, second, ..], true) = (lines, is_a_header(lines.first()?, starts_the_text))
        else {
            return None;
        };
        // The header of a matrix has a blank corner.
        let indent = [header, second].map(|it| &it[..it.len() - it.trim_start_matches(' ').len()]);
        let indent = indent[0].min(indent[1]);
        let starts = column_starts(header, indent.len());
        let rows = Vec::from_iter(lines.iter().map_while(|line| cells(line, &starts)));
        let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths = (0..starts.len()).map(width).collect();
        (rows.len() > 1 && starts.len() > 1).then_some(Self { indent, rows, widths })
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// Every part repeats the first column, which must leave room for others.
    pub fn can_be_split(&self, width: usize) -> bool {
        self.indent.len() + self.widths[0] <= width / 2
    }

    pub fn fit(&self, width: usize, fitted: &mut String) {
        let mut first = 1;
        while first < self.widths.len() {
            let columns = self.columns_that_fit(first, width);
            if first > 1 {
                fitted.push('\n');
            }
            first = columns.end;
            self.rows.iter().for_each(|row| self.write(row, columns.clone(), width, fitted));
        }
    }

    /// At least one. The table's last column may wrap, if it is prose.
    fn columns_that_fit(&self, first: usize, width: usize) -> Range<usize> {
        let last = self.widths.len() - 1;
        let is_prose = self.rows.iter().any(|row| row[last].contains(' '));
        let mut used = self.indent.len() + self.widths[0];
        let fits = |&column: &usize| {
            let most = if column == last && is_prose { LEAST_ROOM } else { usize::MAX };
            used += GAP.len() + self.widths[column].min(most);
            used <= width
        };
        first..first + (first..=last).take_while(fits).count().max(1)
    }

    fn write(&self, row: &[&str], columns: Range<usize>, width: usize, fitted: &mut String) {
        let (mut head, last) = (self.indent.to_owned(), columns.end - 1);
        for column in [0].into_iter().chain(columns.start..last) {
            let padding = " ".repeat(self.widths[column] - row[column].width());
            head.extend([row[column], &padding, GAP]);
        }
        match row[last] {
            "" => fitted.extend([head.trim_end(), "\n"]),
            cell if head.width() + LEAST_ROOM > width && head.width() + cell.width() > width => {
                line::fit(&(head + cell), width, fitted)
            }
            cell => line::wrap(&head, cell, width, fitted),
        }
    }
}

/// Titles in capitals, or the names of a query's columns, which come first.
fn is_a_header(line: &str, starts_the_text: bool) -> bool {
    let is_a_name =
        |title: &str| !title.trim().contains(|c: char| c.is_uppercase() || " -".contains(c));
    let has_titles =
        !line.contains(char::is_lowercase) || starts_the_text && line.split(GAP).all(is_a_name);
    has_titles && line.trim().contains(GAP) && !line.contains(':')
}

/// Each character's byte offset, and its column on the screen.
fn places(line: &str) -> impl Iterator<Item = (usize, usize)> {
    line.char_indices().scan(0, |next, (offset, c)| {
        let column = *next;
        *next += c.width().unwrap_or(0);
        Some((offset, column))
    })
}

fn column_starts(header: &str, indent: usize) -> Vec<usize> {
    let starts_a_title = |&(offset, column): &(usize, usize)| {
        column > indent && header[..offset].ends_with(GAP) && !header[offset..].starts_with(' ')
    };
    [indent].into_iter().chain(places(header).filter(starts_a_title).map(|it| it.1)).collect()
}

/// `None` for a line that is no row of a table with these columns.
fn cells<'a>(line: &'a str, starts: &[usize]) -> Option<Vec<&'a str>> {
    // Else many short lines below a wide header would each cost a cell for every column.
    if 2 * line.len() < *starts.last()? {
        return None;
    }
    let mut places = places(line);
    let offset = |&start: &usize| places.find(|it| it.1 >= start).map_or(line.len(), |it| it.0);
    let offsets = Vec::from_iter(starts.iter().map(offset).chain([line.len()]));
    let is_at_a_gap = |&offset: &usize| offset == line.len() || line[..offset].ends_with(GAP);
    let is_a_row = line[..offsets[0]].trim().is_empty()
        && offsets[1..].iter().all(is_at_a_gap)
        && line[offsets[0]..].contains(GAP);
    is_a_row.then(|| offsets.windows(2).map(|ends| line[ends[0]..ends[1]].trim_end()).collect())
}
