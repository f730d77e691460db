"""nbgrader's settings for the labs of "From Files to Batches".

The `labs` command copies this file into a course's folder, as `nbgrader_config.py`. That copy is
yours to edit. It imports nothing from `helpers`, so an update of the course cannot break it.
"""
# nbgrader has no type annotations, and it defines get_config when it runs this file.
# mypy: disable-error-code="import-untyped, import-not-found, misc, name-defined"

import csv
import tempfile
from pathlib import Path
from typing import Any

from nbformat import v4
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import ClearSolutions, DeduplicateIds, NbGraderPreprocessor

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "files-to-batches"
# Seconds that one cell may run while it is marked.
c.Execute.timeout = 180
# Without these, nbgrader skips a student whom it has marked before, even if the file is new.
c.Autograde.force = True
c.GenerateFeedback.force = True
# Without this, a copy of a lesson always passes `nbgrader validate`: it has no cell with points.
c.Validator.validate_all = True


class KeepStartingCode(ClearSolutions):
    """Remove solutions. A lesson's exercise has its own starting code, so it gets no stub."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        cell, resources = super().preprocess_cell(cell, resources, index)
        if "exercise" in cell.metadata.get("tags", []):
            stub = self.code_stub[resources["language"]]
            cell.source = cell.source.removesuffix(f"\n{stub}")
        return cell, resources


class RepairSubmission(NbGraderPreprocessor):
    """Give a submission each check of the handout exactly once, or refuse it.

    nbgrader's own step for duplicated cells leaves metadata that stops the marking of everyone.
    """

    def preprocess(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        where = resources["nbgrader"]
        with Gradebook(where["db_url"]) as gradebook:
            lab = gradebook.find_notebook(where["notebook"], where["assignment"])
            found = self.keep_one_of_each(notebook, lab)
            if lab.source_cells and not found:
                raise ValueError(
                    f"The file from {where['student']} is not the handout of "
                    f"{where['assignment']}: it has none of its answer cells or checks. "
                    "It may be a copy of the lesson. Ask the student for the handout."
                )
            self.restore_checks(notebook, lab, found)
        return notebook, resources

    def keep_one_of_each(self, notebook: Any, lab: Any) -> dict[str, Any]:
        """Return the lab's cells by id. Duplicates, and cells of other labs, become plain cells."""
        roles = [(cell, cell.metadata.pop("nbgrader", {})) for cell in notebook.cells]
        found = {}
        for original in lab.source_cells:
            copies = [(cell, role) for cell, role in roles if role.get("grade_id") == original.name]
            if not copies:
                continue
            if len(copies) > 1:
                self.log.warning("Cell %s is duplicated. Each copy runs, in order.", original.name)
            # nbgrader turns the chosen copy into code, so avoid one that was made into Markdown.
            same_type = [copy for copy in copies if copy[0].cell_type == original.cell_type]
            cell, role = (same_type or copies)[-1]
            # Any other version number would stop the marking of everyone.
            cell.metadata.nbgrader = {**role, "schema_version": 3}
            found[original.name] = cell
        return found

    def restore_checks(self, notebook: Any, lab: Any, found: dict[str, Any]) -> None:
        """Put each missing check after its answer cell, or at the end if that is missing too."""
        points = {check.name: check.max_score for check in lab.grade_cells}
        answers = {answer.name for answer in lab.solution_cells}
        previous = None
        for original in lab.source_cells:
            name = original.name
            if name not in found:
                self.log.warning("Cell %s is missing from this submission.", name)
                if name in points and name not in answers:
                    found[name] = new_check(name, original.source, points[name])
                    index = len(notebook.cells)
                    if previous is not None:
                        index = notebook.cells.index(previous) + 1
                    notebook.cells.insert(index, found[name])
            previous = found.get(name)


def new_check(name: str, code: str, points: float) -> Any:
    role = {"schema_version": 3, "grade_id": name, "points": points}
    role.update(grade=True, locked=True, solution=False)
    return v4.new_code_cell(code, metadata={"nbgrader": role})


class ExportMarks(CsvExportPlugin):
    """Write NaN for work that was handed in and not marked. nbgrader writes 0, or an older mark."""

    to: str

    def export(self, gradebook: Any) -> None:
        for folder in self.folder("submitted").glob("*/"):
            if not folder.name.startswith("."):  # such as .ipynb_checkpoints
                gradebook.update_or_create_student(folder.name)  # so that each one has a row

        # The table gets its name only when it is whole, and has no false 0 in it.
        table = Path(self.to or "grades.csv")
        with tempfile.TemporaryDirectory(dir=table.parent, prefix=".") as scratch:
            self.to = str(Path(scratch, table.name))
            super().export(gradebook)
            self.blank_the_unmarked(gradebook, Path(self.to))
            Path(self.to).replace(table)
        self.log.info("The marks are in %s", table)

    def blank_the_unmarked(self, gradebook: Any, table: Path) -> None:
        with table.open(newline="") as file:
            header, *rows = csv.reader(file)
        for row in rows:
            lab, student = row[header.index("assignment")], row[header.index("student_id")]
            reason = self.why_not_marked(gradebook.find_assignment(lab), student)
            if reason:
                self.log.warning("%s has no mark for %s: %s.", student, lab, reason)
                # raw_score and score, counted from the end: nbgrader does not quote a name's comma.
                row[-4] = row[-2] = "NaN"
        with table.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *rows])

    def why_not_marked(self, lab: Any, student: str) -> str | None:
        submitted = self.folder("submitted") / student / lab.name
        autograded = self.folder("autograded") / student / lab.name
        if not submitted.exists():
            return None
        expected = [f"{notebook.name}.ipynb" for notebook in lab.notebooks]
        handed_in = [name for name in expected if (submitted / name).exists()]
        if not handed_in:
            return f"{submitted} has no file named {' or '.join(expected)}"
        in_gradebook = any(submission.student_id == student for submission in lab.submissions)
        if in_gradebook and all((autograded / name).exists() for name in handed_in):
            return None
        return f"run `nbgrader autograde {lab.name} --student {student}`, and read its output"

    def folder(self, step: str) -> Path:
        course = self.parent.coursedir
        return Path(course.root, getattr(course, f"{step}_directory"))


def replace_step(converter: Any, setting: str, old: type, new: type) -> list[type]:
    """Return nbgrader's default list of steps, with one of them replaced."""
    steps = converter.class_traits()[setting].default()
    return [new if step is old else step for step in steps]


c.GenerateAssignment.preprocessors = replace_step(
    GenerateAssignment, "preprocessors", ClearSolutions, KeepStartingCode
)
c.Autograde.sanitize_preprocessors = replace_step(
    Autograde, "sanitize_preprocessors", DeduplicateIds, RepairSubmission
)
c.ExportApp.plugin_class = ExportMarks
