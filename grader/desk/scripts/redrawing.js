// Puts a fresh page in place of the shown one, and keeps the reader's place in it.
import { byId } from "./server.js";

const CHOICES = "select, [type=file], [type=checkbox]:not([data-saves])";

export let isRedrawing = false;

function chosenIn({ type, files, checked, value }) {
  return { file: { files }, checkbox: { checked } }[type] ?? { value };
}

/** Finds an element's like in the next drawing: by the nearest id, and its place under that. */
function finder(element) {
  const anchor = element.closest("[id]");
  if (anchor === element) return () => byId(element.id);
  const position = [...anchor.querySelectorAll(element.tagName)].indexOf(element);
  return () => byId(anchor.id)?.querySelectorAll(element.tagName)[position];
}

/** Gives the function that puts it all back. */
function rememberPlace() {
  const page = byId("page");
  const folds = [...page.querySelectorAll("details")].map((fold) => [finder(fold), fold.open]);
  const panes = [...page.querySelectorAll(".pane")].map((pane) => [finder(pane), pane.scrollTop]);
  const choices = [...page.querySelectorAll(CHOICES)].map((field) => [finder(field), chosenIn(field)]);
  const focused = page.contains(document.activeElement) ? document.activeElement : null;
  const findFocused = focused ? finder(focused) : () => null;
  const { selectionStart, selectionEnd } = focused ?? {};
  const top = scrollY;
  return () => {
    for (const [find, open] of folds) Object.assign(find() ?? {}, { open });
    for (const [find, scrollTop] of panes) Object.assign(find() ?? {}, { scrollTop });
    for (const [find, chosen] of choices) Object.assign(find() ?? {}, chosen);
    scrollTo(scrollX, top);
    findFocused()?.focus({ preventScroll: true });
    if (typeof selectionStart === "number") findFocused()?.setSelectionRange?.(selectionStart, selectionEnd);
  };
}

export function redraw(fresh) {
  const putBack = rememberPlace();
  isRedrawing = true;
  byId("page").replaceWith(fresh.getElementById("page"));
  isRedrawing = false;
  document.title = fresh.title;
  document.dispatchEvent(new Event("refreshed"));
  putBack();
}
