// Starts the page, and turns keys and clicks into actions.

import { assignment, call } from "./api.js";
import { $, points } from "./dom.js";
import * as drafts from "./draft.js";
import * as editor from "./editor.js";
import * as lookup from "./lookup.js";
import * as outbox from "./outbox.js";
import * as session from "./session.js";
import * as view from "./view.js";

const { state } = session;
const SYNC_MS = 10_000;
const LAST_QUESTION = `glmcourse-question/${assignment}`;

function hint(text, field) {
  $("hint").textContent = text;
  if (field) $(field).focus();
}

function save(question, answer) {
  if (document.activeElement === $("points") && !typedPoints(question, answer)) return;
  // Otherwise a doubled Enter would give a zero to an answer that nobody has read.
  if (!answer.draft.decided) {
    return hint(`${question.items.length ? "Tick an item" : "Type the points"}, or press F or 0.`);
  }
  const reason = view.needsReason(question, answer) ? (answer.draft.reason ?? "").trim() : null;
  if (reason === "") return hint("Give a reason first.", "reason");
  document.activeElement.blur();
  session.save(reason ?? "");
}

// An impossible score leaves the answer with none, so that 55 is never saved as 5.
function give(question, draft, total) {
  if (!(total >= 0 && total <= question.max)) {
    draft.decided = false;
    hint(`Give 0 to ${points(question.max)} points.`);
  } else if (!draft.decided || total !== drafts.score(question, draft)) {
    drafts.setScore(question, draft, total);
  }
  return draft.decided;
}

const typedPoints = (question, { draft }) =>
  give(question, draft, Number($("points").value.trim().replace(",", ".") || NaN));

// With no items, keys in a row spell the score: 1 and then 2 is 12, if the question is worth that.
function digit(question, { draft }, number, before) {
  if (!question.items.length) {
    const joined = 10 * before + number;
    draft.digits = joined <= question.max ? joined : number;
    give(question, draft, draft.digits);
  } else if (number === 0) drafts.zero(draft);
  else if (question.items[number - 1]) drafts.toggle(question, draft, question.items[number - 1]);
}

function decimalPoint(before) {
  $("points").focus();
  $("points").value = `${before}.`;
}

function reuse(draft, { remark, completes }) {
  if (completes) drafts.toggleRemark(draft, completes);
  if (remark) drafts.toggleRemark(draft, remark);
}

async function toggleNames() {
  const everyone = !view.options.names && (await lookup.students());
  view.options.names =
    everyone &&
    Object.fromEntries(everyone.map((each) => [each.id, each.group || lookup.label(each)]));
}

function choose(name) {
  localStorage.setItem(LAST_QUESTION, name);
  return session.choose(name);
}

const scroll = (pages) => () =>
  void ($("answer-box").scrollTop += pages * $("answer-box").clientHeight);

// Returns what the key does now, if anything.
function actionFor(key) {
  const [question, answer] = [session.question(), state.answer];
  if (!question) return null;
  const always = {
    b: session.back,
    arrowleft: session.back,
    n: toggleNames,
    l: lookup.listMarked,
    "/": lookup.find,
    i: question.manual && editor.open,
    enter: !state.loading && view.nextQuestion() && (() => choose(view.nextQuestion().name)),
  };
  if (!answer) return always[key];
  if (/^\d+$/.test(key)) return (before) => digit(question, answer, Number(key), before);
  if ([".", ","].includes(key)) return !question.items.length && decimalPoint;
  const remark = view.remarks(question)[view.REMARK_KEYS.indexOf(key)];
  if (remark) return () => reuse(answer.draft, { remark });
  return {
    ...always,
    enter: () => save(question, answer),
    f: () => drafts.fullMarks(question, answer.draft),
    zero: () => drafts.zero(answer.draft),
    s: session.skip,
    arrowright: session.skip,
    " ": scroll(0.8),
    arrowdown: scroll(0.2),
    arrowup: scroll(-0.2),
    c: () => $("remark").focus(),
    p: () => $("points").select(),
  }[key];
}

// The action is given the number that the keys just before it have spelt.
async function act(action) {
  hint("");
  const draft = state.answer?.draft ?? {};
  const before = draft.digits ?? 0;
  draft.digits = 0;
  const done = action(before);
  view.render();
  if (done) {
    await done;
    view.render();
  }
}

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // On some keyboards the row of digits gives them only with Shift.
  const row = !event.shiftKey && event.code.match(/^Digit(\d)$/);
  const key = row ? row[1] : event.key.toLowerCase();
  const typing = event.target.matches("input, textarea");
  const completion = $("remarks").querySelector("[data-completes]");
  let action = null;
  if (key === "escape") action = () => event.target.blur();
  else if (key === "tab" && event.target === $("remark") && completion)
    action = () => reuse(state.answer.draft, completion.dataset);
  else if (typing) action = key === "enter" && !event.shiftKey && actionFor(key);
  else if (
    !event.target.matches("select") &&
    !(["enter", " "].includes(key) && event.target.matches("button, a, summary"))
  )
    action = actionFor(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || ["arrowdown", "arrowup"].includes(key)) act(action);
});

// A click leaves the focus where it was, so that Enter still saves.
addEventListener("mousedown", (event) => {
  if (event.target.closest("main button, header button, #alerts button, summary, a"))
    event.preventDefault();
});

addEventListener("click", ({ target }) => {
  const { key, remark, close } = target.closest("button")?.dataset ?? {};
  if (key && key !== "enter") document.activeElement.blur();
  if (key && actionFor(key)) act(actionFor(key));
  if (remark) act(() => reuse(state.answer.draft, target.closest("button").dataset));
  if (close !== undefined) target.closest("dialog").close();
  if (target.matches("main img")) target.classList.toggle("enlarged");
});

for (const name of ["keydown", "mousedown"]) {
  addEventListener(name, () => {
    const away = Date.now() - state.lastUsed > 6 * SYNC_MS;
    state.lastUsed = Date.now();
    if (away && state.queue) session.sync();
  });
}

for (const id of ["remark", "reason"]) {
  $(id).oninput = () => {
    state.answer.draft[id] = $(id).value;
    view.render();
  };
}
$("points").oninput = () => act(() => void typedPoints(session.question(), state.answer));
addEventListener("resize", view.fit);
$("answer").addEventListener("load", view.fit, true);
$("answer-box").onscroll = view.moreBelow;
$("points").onblur = () => setTimeout(view.render);
$("questions").onchange = (event) => {
  event.target.blur();
  choose(event.target.value);
};

function showFailure(message) {
  state.failure = message;
  view.render();
}

addEventListener("unhandledrejection", (event) => showFailure(event.reason.message));
addEventListener("beforeunload", (event) => outbox.stored().length && event.preventDefault());

function askName() {
  $("name").value = state.marker;
  $("welcome").showModal();
  return new Promise((resolve) => {
    $("welcome").onclose = () => (state.marker ? resolve() : $("welcome").showModal());
    $("welcome").onsubmit = (event) => {
      event.preventDefault();
      localStorage.setItem("glmcourse-marker", (state.marker = $("name").value.trim()));
      $("welcome").close();
    };
  });
}
$("marker").onclick = () => askName().then(session.sync);

history.replaceState(null, "", location.pathname); // keeps the token out of a shared screen
state.onChange = view.render;
outbox.outbox.addEventListener("change", view.render);
outbox.outbox.addEventListener("tried", () => state.queue && session.sync());
outbox.send();

async function start() {
  const overview = await call("overview");
  document.title = `Marking ${overview.assignment}`;
  $("assignment").textContent = overview.assignment;
  state.progress = overview.progress;
  if (!state.marker) await askName();
  const open = state.progress.filter((each) => each.left);
  const last = open.find((each) => each.name === localStorage.getItem(LAST_QUESTION));
  await choose((last ?? open[0] ?? state.progress[0]).name);
  setInterval(session.sync, SYNC_MS);
}

start().catch((error) => showFailure(`${error.message} Then reload this page.`));
