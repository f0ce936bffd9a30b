//! Lines up cells in columns. A table that is too wide is split into parts, one below the other.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::line::{self, GAP, LEAST_ROOM};

/// A wider cell sticks out of its column, so that it does not widen every row.
const MAX_COLUMN_WIDTH: usize = 256;

pub struct Grid {
    rows: Vec<Vec<String>>,
    widths: Vec<usize>,
}

impl Grid {
    /// The header is the first row. Every row has a cell for each column, and every cell is one line.
    pub fn new(rows: Vec<Vec<String>>, least_width: usize) -> Self {
        let mut widths = vec![least_width; rows.first().map_or(0, Vec::len)];
        for row in &rows {
            let cells = row.iter().map(|cell| cell.width()).zip(&mut widths);
            cells.filter(|it| it.0 <= MAX_COLUMN_WIDTH).for_each(|(own, all)| *all = own.max(*all));
        }
        Self { rows, widths }
    }

    /// How many bytes its columns can take as text, without the last.
    pub fn padded_size(&self) -> usize {
        self.rows.len() * self.widths.iter().rev().skip(1).map(|it| it + GAP.len()).sum::<usize>()
    }

    /// `width` is the terminal's, if there is one.
    pub fn text(&self, width: Option<usize>) -> String {
        let is_too_wide =
            |width| self.widths.iter().map(|it| it + GAP.len()).sum::<usize>() > width + GAP.len();
        // Every part repeats the first column, which must leave room for others.
        let can_be_split = |width| {
            self.widths.len() > 1 && self.rows.iter().all(|row| row[0].width() <= width / 2)
        };
        let (mut text, mut first) = (String::new(), 1);
        let Some(width) = width.filter(|&it| is_too_wide(it) && can_be_split(it)) else {
            self.rows.iter().for_each(|row| self.write_whole(row, &mut text));
            return text;
        };
        while first < self.widths.len() {
            let columns = self.columns_that_fit(first, width);
            text.extend((first > 1).then_some('\n'));
            first = columns.end;
            self.rows.iter().for_each(|row| self.write(row, columns.clone(), width, &mut text));
        }
        text
    }

    fn write_whole(&self, row: &[String], text: &mut String) {
        let mut padding = 0;
        for (cell, width) in row.iter().zip(&self.widths) {
            text.extend([&" ".repeat(padding), &**cell]);
            padding = width.saturating_sub(cell.width()) + GAP.len();
        }
        text.push('\n');
    }

    /// At least one. The table's last column may wrap, if it is prose.
    fn columns_that_fit(&self, first: usize, width: usize) -> Range<usize> {
        let last = self.widths.len() - 1;
        let is_prose = self.rows.iter().any(|row| row[last].contains(' '));
        let mut used = self.widths[0];
        let fits = |&column: &usize| {
            let most = if column == last && is_prose { LEAST_ROOM } else { usize::MAX };
            used += GAP.len() + self.widths[column].min(most);
            used <= width
        };
        first..first + (first..=last).take_while(fits).count().max(1)
    }

    fn write(&self, row: &[String], columns: Range<usize>, width: usize, fitted: &mut String) {
        let (mut head, last) = (String::new(), columns.end - 1);
        for column in [0].into_iter().chain(columns.start..last) {
            let padding = " ".repeat(self.widths[column].saturating_sub(row[column].width()));
            head.extend([&row[column], &*padding, GAP]);
        }
        match &*row[last] {
            "" => fitted.extend([head.trim_end(), "\n"]),
            cell if head.width() + LEAST_ROOM > width && head.width() + cell.width() > width => {
                line::fit(&(head + cell), width, fitted)
            }
            cell => line::wrap(&head, cell, width, fitted),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(rows: &[&str], width: usize) -> String {
        let rows = rows.iter().map(|row| row.split('|').map(String::from).collect());
        Grid::new(rows.collect(), 2).text(Some(width))
    }

    #[test]
    fn a_wide_table_is_split_and_repeats_its_first_column() {
        let rows =
            ["gpu|Name|driver|LINK", "0|NVIDIA H100 80GB HBM3|nvidia 580.65.06|x16", "10|T4||N/A"];
        let parts = "gpu  Name\n0    NVIDIA H100 80GB HBM3\n10   T4\n\n\
                     gpu  driver            LINK\n0    nvidia 580.65.06  x16\n10                     N/A\n";
        assert_eq!(fitted(&rows, 40), parts);
    }

    #[test]
    fn a_last_column_of_prose_wraps_in_place() {
        let rows = ["CHECK|RULE", "acs|no ACS redirect between a GPU and any one of its peers"];
        assert_eq!(
            fitted(&rows, 44),
            "CHECK  RULE\nacs    no ACS redirect between a GPU and any\n       one of its peers\n"
        );
    }

    #[test]
    fn a_wide_first_column_is_not_repeated_for_every_other() {
        let row = "x".repeat(4000) + &"|B".repeat(1000);
        assert!(fitted(&[&row, &row], 80).len() < 3 * row.len());
    }
}
