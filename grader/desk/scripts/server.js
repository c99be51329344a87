// Talks to the desk.
const MOST_OWN_ACTIONS = 500;
const ownActions = [];

export const byId = (id) => document.getElementById(id);

/** What the server said of this page when it drew it. */
export const facts = () => byId("page").dataset;

/** What was decided from this page is no news to it, and no clash. */
export function noteOwn(action) {
  ownActions.push(action);
  ownActions.splice(0, ownActions.length - MOST_OWN_ACTIONS);
}

/** Throws only if the desk doesn't answer. */
export async function post(address, fields) {
  fields.set("own", ownActions.join(","));
  const hasFiles = [...fields.values()].some((value) => value instanceof File);
  const response = await fetch(address, {
    method: "POST",
    headers: { "X-Desk-Token": facts().token },
    body: hasFiles ? fields : new URLSearchParams(fields),
  });
  const text = await response.text();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  return isJson ? JSON.parse(text) : { error: text };
}

/** Throws only if the desk doesn't answer. */
export async function getPage(address) {
  const response = await fetch(address);
  const text = await response.text();
  if (!response.headers.get("Content-Type")?.includes("html")) return { error: text };
  return { page: new DOMParser().parseFromString(text, "text/html") };
}

export function fieldsOf(values) {
  const fields = new FormData();
  for (const [name, value] of Object.entries(values)) fields.set(name, value);
  return fields;
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
