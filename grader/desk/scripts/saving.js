// This module submits forms one at a time, in order, and retries while the server is down.
import { discard, putBack, renew, setAside, settle } from "./drafts.js";
import { drafts, keep, moveDrafts } from "./kept.js";
import { goTo } from "./navigating.js";
import { enqueue, hasUnsent, noteRefusal, refresh } from "./queue.js";
import { isRedrawing } from "./redrawing.js";
import { byId, facts, fieldsOf, noteOwn, pause, post, randomId } from "./server.js";
import { ask, complain, reveal, say } from "./telling.js";

const RETRY_AFTER_MS = 1000;
const NO_ANSWER = "Not saved yet: the desk doesn't answer. Keep this page open, and it saves when the desk is back.";
const CHANGES_SOMETHING = "form button, .choice, [data-saves], #undo";
const SAME_PLACE_PX = 10;
let firstClick = null;
let questionsAsked = 0;
const editedForms = new Set();
const pending = new Map(); // What each form last sent, until it is answered, by the form's id.

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Return whether the text in this form is on its way to the server. */
export const isBeingSaved = (id) => pending.has(id) && isSame(pending.get(id).draft, drafts()[id]);

async function deliver(address, fields) {
  const id = randomId(); // The same on each try, so that the server acts on only one.
  for (;;) {
    try {
      return await post(address, fields, id);
    } catch {
      say(NO_ANSWER, { lasting: true });
      await pause(RETRY_AFTER_MS);
    }
  }
}

function submit(form, submitter) {
  const { id } = form;
  const draft = drafts()[id];
  const fields = new FormData(form, submitter);
  const sending = { draft, values: [...fields] };
  if (isSame(pending.get(id), sending)) return;
  fields.set("seen", (draft ?? facts()).seen);
  fields.set("work", (draft ?? facts()).work);
  if (problemWithFiles(fields)) return complain(problemWithFiles(fields));
  const address = form.getAttribute("action");
  const aside = form.matches("[data-adds]") ? setAside(id) : null;
  pending.set(id, sending);
  editedForms.delete(id);
  complain("");
  say("Saving…", { lasting: true });
  enqueue(async () => {
    const answer = await sendUntilSettled(address, fields);
    if (pending.get(id) === sending) pending.delete(id);
    if (answer.error || answer.question) return refuse(answer, form, aside);
    const box = byId(id)?.querySelector("[data-saves]");
    if (aside) keep(aside, null);
    else if (box) box.defaultChecked = fields.has(box.name); // A reset would show the old state.
    else if (isSame(drafts()[id], draft)) settle(id); // Otherwise more has been typed since.
    accept(answer);
  });
}

function problemWithFiles(fields) {
  const size = [...fields.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size < facts().largestUpload) return "";
  return `The desk takes up to ${facts().largestUpload / 1e6} MB at a time. Upload it in several parts.`;
}

/** Send fields, asking the user any questions. Return the last response, with their `reply` to it. */
async function sendUntilSettled(address, fields) {
  let answer = await deliver(address, fields);
  while (answer.question) {
    say("");
    questionsAsked += 1;
    const reply = await ask(answer);
    if (!reply) return { ...answer, reply };
    for (const [name, value] of Object.entries(answer.again)) fields.set(name, value);
    answer = await deliver(address, fields);
  }
  return answer;
}

function accept({ said, action, go, takes_drafts }) {
  if (action) noteOwn(action);
  say(said ?? "");
  if (!go || go === location.pathname) return;
  if (takes_drafts) moveDrafts(go);
  goTo(go);
}

/** Show why a form wasn't saved, and leave what was typed in it. */
function refuse({ error, field, way, reply, discards }, form, aside) {
  const { id } = form;
  noteRefusal();
  if (aside) putBack(aside);
  if (form.querySelector("[data-saves]")) form.reset();
  if (error) {
    complain(error, way);
    const toFillIn = byId(id)?.elements[field];
    if (toFillIn || (drafts()[id] && byId(id))) reveal(toFillIn ?? byId(id));
    toFillIn?.scrollIntoView({ block: "nearest" });
    return;
  }
  if (reply === false && discards) discard(id);
  say("Nothing was saved.");
  refresh().then(() => renew(id));
}

async function undo() {
  const { undo: address, seen, student } = facts();
  const answer = await sendUntilSettled(address, fieldsOf({ seen, student }));
  if (!answer.error && !answer.question) return accept(answer);
  noteRefusal();
  if (answer.error) complain(answer.error);
  else say("Nothing was undone.");
}

/** Queue an undo. A question that comes up first cancels it: the answer changes what it would undo. */
function undoInTurn() {
  const asked = questionsAsked;
  enqueue(async () => asked === questionsAsked && undo());
}

/** Cancel the second click of a double click. By then its button may mean something else. */
function ignoreDoubleClick(event) {
  if (event.detail === 1) firstClick = event;
  const isInPlace = Math.hypot(event.clientX - firstClick?.clientX, event.clientY - firstClick?.clientY) < SAME_PLACE_PX;
  if (event.detail < 2 || !isInPlace || !event.target.closest(CHANGES_SOMETHING)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onSubmit(event) {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  // Move the focus out of the text field, so that the next key is a shortcut.
  const home = form.contains(document.activeElement) ? byId(form.dataset.home) : null;
  submit(form, event.submitter);
  home?.focus();
}

function onFocusOut({ target, relatedTarget }) {
  const form = target.form;
  if (!form?.matches("[data-saves-on-leaving]") || form.contains(relatedTarget)) return;
  const isStillThere = isRedrawing || !document.hasFocus();
  if (!isStillThere && editedForms.has(form.id) && drafts()[form.id]) submit(form);
}

export function saveForms() {
  document.addEventListener("click", ignoreDoubleClick, true);
  document.addEventListener("click", ({ target }) => target.closest("#undo") && undoInTurn());
  document.addEventListener("submit", onSubmit);
  document.addEventListener("focusout", onFocusOut);
  document.addEventListener("arriving", () => editedForms.clear());
  document.addEventListener("input", ({ target }) => editedForms.add(target.form?.id));
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-saves]")) submit(target.form);
  });
  addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
}
