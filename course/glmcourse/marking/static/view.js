// Draws the state. Buttons that have a key carry `data-key`, and main.js acts on both alike.

import { $, button, count, draw, element, html, points, when } from "./dom.js";
import * as drafts from "./draft.js";
import * as outbox from "./outbox.js";
import * as session from "./session.js";

const { state } = session;
export const REMARK_KEYS = [..."qwert"];
export const options = { names: null }; // by student id, once they are asked for

export function render() {
  const question = session.question();
  header();
  alerts();
  $("main").hidden = !question;
  if (!question) return;
  for (const [id, markup] of Object.entries(question.html))
    draw(id, markup, () => [html("div", markup)]);
  $("model-title").textContent = question.manual ? "Model answer" : "Solution and tests";
  $("model-box").hidden = !question.html.model;
  $("guide-box").hidden = !question.html.guide || question.html.guide === question.html.advice;
  $("edit").hidden = !question.manual;
  $("answer-box").hidden = !state.answer;
  $("finished").hidden = Boolean(state.answer);
  if (state.answer) answerBox(question, state.answer);
  else finished();
  rubric(question, state.answer);
  entry(question, state.answer);
  markers(question);
  fit();
}

// Long texts are set a little smaller before they are left to scroll.
export function fit() {
  const overflows = (box) => box.scrollHeight > box.clientHeight;
  for (const [column, boxes] of [
    [$("reading"), [...$("reading").children]],
    [$("rubric"), [$("rubric")]],
  ]) {
    const scrolled = boxes.map((box) => box.scrollTop);
    for (const size of [100, 94, 88, 84]) {
      column.style.fontSize = `${size}%`;
      if (!boxes.some(overflows)) break;
    }
    boxes.forEach((box, index) => (box.scrollTop = scrolled[index]));
  }
  moreBelow();
}

// The end of a long answer must not go unread.
export function moreBelow() {
  const box = $("answer-box");
  $("more").hidden = box.scrollHeight - box.scrollTop - box.clientHeight < 12;
}

function header() {
  const name = state.answer?.question ?? state.queue;
  const listed = state.progress.find((each) => each.name === name);
  draw("questions", [state.progress.map((each) => [each.title, !each.left]), name], () => [
    ...state.progress.map((each) => new Option(`${each.left ? "" : "✓ "}${each.title}`, each.name)),
    !listed && new Option(session.question()?.title ?? "", name),
  ]);
  $("questions").value = name;
  const { done, left } = listed ?? { done: 0, left: 0 };
  Object.assign($("bar"), { max: done + left || 1, value: left ? done : done || 1 });
  $("bar").hidden = $("progress").hidden = !listed;
  $("progress").textContent = `${done} marked, ${left} left`;
  $("marker").textContent = state.marker;
  const unsaved = outbox.stored().length;
  const failed = unsaved && (outbox.outbox.failure || unsaved > outbox.unsent().length);
  $("saved").textContent = failed ? `${unsaved} not saved` : unsaved ? "Saving…" : "All saved";
  $("saved").classList.toggle("failed", Boolean(failed));
}

function alerts() {
  const unsent = outbox.unsent().length;
  const failure = (unsent && outbox.outbox.failure) || state.failure;
  const kept = unsent
    ? `Not saved yet: ${count(unsent, "mark")}, kept in this browser and tried again. `
    : "";
  const refused = outbox.stored().filter((mark) => mark.refusal);
  draw("alerts", [failure && kept + failure, refused], () => [
    failure && element("div", {}, element("span", {}, kept + failure)),
    ...refused.map((mark) =>
      element(
        "div",
        {},
        element("span", {}, `Your mark of ${points(mark.score)} was not saved. ${mark.refusal}`),
        button("Compare", () => session.open(mark.question, mark.students, { refused: mark })),
        button("Drop my mark", () => {
          outbox.giveUp(mark);
          if (state.answer?.refused?.request === mark.request) session.skip();
        }),
      ),
    ),
  ]);
}

function answerBox(question, answer) {
  const { students } = answer;
  const names = options.names && students.slice(0, 3).map((id) => options.names[id] ?? id);
  const alike = students.length > 1 && `the same from ${students.length} students, marked once`;
  const named = answer.regrade || (names && names.join("; ") + (students.length > 3 ? "; …" : ""));
  $("who").textContent = ["Answer", named, alike].filter(Boolean).join(" · ");
  draw("names", Boolean(names), () => [
    names ? "Hide names " : "Show names ",
    element("kbd", {}, "N"),
  ]);
  $("notebook").href = `work?student=${encodeURIComponent(students[0])}`;
  draw("answer", [answer.question, students, answer.html], () => {
    $("answer-box").scrollTop = 0;
    return [...html("div", answer.html).childNodes];
  });
  const notes = notesOn(question, answer).filter(Boolean);
  draw("notes", notes, () => notes.map((text) => element("p", { className: "note" }, text)));
}

const VERDICTS = {
  passed: "The test passed.",
  wrong: "The test failed.",
  blank: "There was no answer.",
  stopped: "The test was stopped.",
  undecided: "The grader could not decide.",
};

function notesOn(question, answer) {
  const { verdict, marker, score, theirs } = answer;
  const given = marker && !answer.fromSameAnswer && `${marker} gave ${points(score)}`;
  const ticks = question.items.flatMap((item, index) =>
    theirs?.ticked.includes(item.id) ? [index + 1] : [],
  );
  const details =
    theirs && `${ticks.length ? ` (items ${ticks.join(", ")})` : ""}. ${theirs.remark}`.trimEnd();
  return [
    answer.lost,
    verdict && [VERDICTS[verdict.kind], ...verdict.text].filter(Boolean).join(" "),
    answer.fromSameAnswer &&
      `${marker} has marked the same answer from another student. That mark is filled in.`,
    given && theirs && `${given}${details} Saving puts your mark in its place.`,
    given &&
      !theirs &&
      answer.waiting &&
      `To mark again: ${given}, and then the answer, its verdict or the rubric changed.`,
    answer.extraCredit &&
      `It also has extra credit of ${points(answer.extraCredit)}, from formgrader.`,
    ...answer.notices,
  ];
}

export const nextQuestion = () =>
  state.progress.find((each) => each.left && each.name !== state.queue);

function finished() {
  const left = state.progress.find((each) => each.name === state.queue)?.left;
  const holders = (state.tallies[state.queue]?.holders ?? []).join(" and ");
  const next = nextQuestion();
  const waiting = state.loading || state.failure;
  const unsaved = outbox.stored().length;
  const refused = unsaved > outbox.unsent().length;
  draw("finished", [waiting, left, holders, next, state.skipped, unsaved, refused], () => {
    if (waiting || (unsaved && !next)) {
      const text = refused ? "A mark is not saved. See above." : "Waiting for the server…";
      return [element("p", { className: "quiet" }, text)];
    }
    const title = left
      ? "Nothing more for you here"
      : next
        ? "This question is marked"
        : "Everything is marked";
    return [
      element("h1", {}, title),
      left && holders && element("p", {}, `Still open with ${holders}.`),
      left &&
        state.skipped.length &&
        button("Return to those that you skipped", () => session.choose(state.queue)),
      next &&
        Object.assign(keyed("enter", `Go on to ${next.title} `, element("kbd", {}, "Enter")), {
          className: "primary",
        }),
      !left &&
        !next &&
        html("p", "Next, run <code>glmcourse feedback</code> and <code>glmcourse export</code>."),
    ];
  });
}

function keyed(key, ...children) {
  const made = element("button", {}, ...children);
  made.dataset.key = key;
  return made;
}

function rubric(question, answer) {
  const best = drafts.criteria(question.items).map(([item]) => Math.max(item.points, 0));
  const total = best.reduce((a, b) => a + b, 0);
  draw("items", question, () => [
    question.guideChanged &&
      element(
        "p",
        { className: "note" },
        "The notebook's guide has changed since marking began. Press I to take its items.",
      ),
    total &&
      Math.abs(total - question.max) > 1e-6 &&
      element(
        "p",
        { className: "note" },
        `The items add up to ${points(total)}, and the question is worth ${points(question.max)}.`,
      ),
    ...question.items.map((item, index) => {
      const text = element(
        "div",
        {},
        html("div", item.html),
        item.note && html("small", item.noteHtml),
      );
      const key = element("kbd", {}, index < 9 ? String(index + 1) : "·");
      const made = keyed(
        String(index + 1),
        key,
        text,
        element("b", {}, `${item.points > 0 ? "+" : ""}${points(item.points)}`),
      );
      return Object.assign(made, { className: item.lesser ? "item lesser" : "item" });
    }),
    !question.items.length &&
      element(
        "p",
        { className: "quiet" },
        "There are no items, so type the points.",
      ),
  ]);
  $("items")
    .querySelectorAll("button")
    .forEach((made, index) => {
      made.setAttribute(
        "aria-pressed",
        Boolean(answer?.draft.ticked.includes(question.items[index].id)),
      );
    });
  draw("history", answer?.history, () =>
    (answer?.history ?? []).map((each) => {
      const who = each.rescored_by
        ? `${each.rescored_by} changed the rubric:`
        : `${each.marker} gave`;
      return element(
        "li",
        {},
        `${when(each.at)} · ${who} ${points(each.score)}${each.reason && ` · ${each.reason}`}`,
      );
    }),
  );
}

// Replacing the grader's score, or any score at a student's request, needs a reason.
export function needsReason(question, answer) {
  const score = drafts.score(question, answer.draft);
  const settled = answer.autoScore !== null || (answer.regrade && answer.score !== null);
  return Boolean(settled) && score !== answer.score && score !== answer.autoScore;
}

function entry(question, answer) {
  const draft = answer?.draft;
  $("entry").disabled = $("save").disabled = $("skip").disabled = !answer;
  $("back").disabled = !state.trail.length;
  $("max").textContent = points(question.max);
  if (document.activeElement !== $("points")) {
    $("points").value = draft?.decided ? points(drafts.score(question, draft)) : "";
  }
  for (const id of ["remark", "reason"]) {
    if ($(id).value !== (draft?.[id] ?? "")) $(id).value = draft?.[id] ?? "";
  }
  $("reason").hidden = !answer || !needsReason(question, answer);

  const present = drafts.paragraphs(draft?.remark ?? "");
  const all = remarks(question);
  const typed =
    document.activeElement === $("remark") && !all.includes(present.at(-1)) && present.at(-1);
  const words = typed ? typed.toLowerCase().split(/\s+/) : [];
  const shown = all.filter((text) => words.every((word) => text.toLowerCase().includes(word)));
  draw("remarks", [shown, present, Boolean(typed)], () =>
    shown.map((text, index) => {
      const key = typed ? !index && "Tab" : REMARK_KEYS[index]?.toUpperCase();
      const made = element("button", { title: text }, key && element("kbd", {}, key), ` ${text}`);
      made.setAttribute("aria-pressed", present.includes(text));
      Object.assign(made.dataset, { remark: text, ...(typed && { completes: typed }) });
      return made;
    }),
  );
}

// Each keeps its place, and so its key, for as long as the page is open.
const known = {};
export function remarks(question) {
  const heard = state.tallies[question.name]?.remarks ?? [];
  return (known[question.name] = [...new Set([...(known[question.name] ?? []), ...heard])]);
}

function markers(question) {
  const tallied = state.tallies[question.name]?.markers ?? [];
  draw("markers", tallied, () =>
    tallied.map(({ name, count: marked, mean }) =>
      element("span", {}, element("b", {}, name), `: ${marked} marked, mean ${mean.toFixed(1)}`),
    ),
  );
}
