// Follow the page's stream, and send what its forms ask for. The token is kept for this origin alone.

import { morph } from "./morph.js";

const [main, connection, signIn, dialog, toast] = ["main", "connection", "sign-in", "confirm", "toast"].map(
  (id) => document.getElementById(id),
);
const RETRY_MS = 1500;
const SETTLE_MS = 400; // The next decision slides into the place of the last, under a second tap.
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const authorized = () => ({ Authorization: `Bearer ${encodeURIComponent(localStorage.token ?? "")}` });

let following, shownPath = location.pathname, isBusy = false;

async function follow({ arriving = false } = {}) {
  following?.abort();
  const { signal } = (following = new AbortController());
  while (!signal.aborted) {
    try {
      const headers = { ...authorized(), Accept: "text/event-stream" };
      const response = await fetch(location.pathname, { headers, signal });
      if (response.status === 401) return askForToken();
      let sections = [];
      for await (const changed of events(response)) {
        sections = changed.map((section, number) => section ?? sections[number]);
        show(sections.join("<section"), arriving);
        arriving = false;
      }
    } catch {
      // The machine is asleep, or the dashboard has stopped.
    }
    if (signal.aborted) return;
    connected("Reconnecting");
    await pause(RETRY_MS);
  }
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const whole = (rest + read.value).split("\n\n");
    rest = whole.pop();
    yield* whole.map((event) => JSON.parse(event.slice("data: ".length)));
  }
}

function connected(word) {
  if (connection.textContent !== word) connection.textContent = word;
  connection.className = word.toLowerCase();
}

function show(html, arriving) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const isNew = shownPath !== location.pathname;
  if (isNew) main.replaceChildren(fresh);
  else morph(main, fresh);
  shownPath = location.pathname;
  signIn.hidden = true;
  connected("Live");
  const open = main.querySelector(".count")?.textContent ?? main.querySelectorAll(".decision").length;
  document.title = `${open ? `(${open}) ` : ""}${main.querySelector("h1").textContent} · Towpath`;
  const target = arriving && document.getElementById(location.hash.slice(1));
  if (target) target.scrollIntoView();
  else if (isNew) scrollTo(0, history.state ?? 0);
  if (target || isNew) (target || main).focus({ preventScroll: true });
}

function askForToken() {
  main.replaceChildren();
  connected("");
  signIn.hidden = false;
  signIn.querySelector(".fault").textContent = localStorage.token ? "That token does not open this dashboard." : "";
  signIn.token.focus();
}

function say(words, tone) {
  toast.textContent = words;
  toast.className = tone;
  clearTimeout(toast.timer);
  if (tone === "good" && words.length < 130) toast.timer = setTimeout(() => say("", ""), 6000);
}

// Gives what went wrong, if anything did.
async function send(form, order) {
  isBusy = true;
  document.body.ariaBusy = "true";
  try {
    const options = { method: "POST", headers: authorized(), body: JSON.stringify(order) };
    const { said, error } = await (await fetch(`/runs/${form.dataset.run}`, options)).json();
    if (error) return `${error.message} ${error.fix}`;
    form.reset();
    say(said, "good");
    await pause(SETTLE_MS);
  } catch {
    return "The dashboard did not answer, so this may not have been recorded.";
  } finally {
    isBusy = false;
    document.body.ariaBusy = null;
  }
}

function confirmFirst(form, button, order) {
  const asking = dialog.querySelector("form"), fault = asking.querySelector(".fault");
  asking.reset();
  asking.pin.disabled = asking.pin.parentElement.hidden = !("pin" in form.dataset);
  asking.querySelector("#about").textContent = button.dataset.about;
  asking.querySelector("#detail").textContent = button.dataset.confirm ?? "Only the owner may decide this.";
  fault.textContent = "";
  asking.back.onclick = () => dialog.close();
  asking.onsubmit = async () => {
    if (isBusy) return;
    const pin = asking.pin.value;
    asking.reset();
    fault.textContent = (await send(form, { ...order, pin })) ?? "";
    if (!fault.textContent) dialog.close();
  };
  dialog.showModal();
}

addEventListener("submit", async (event) => {
  const form = event.target, button = event.submitter;
  event.preventDefault();
  if (form === signIn) {
    localStorage.token = form.token.value.trim().split("token=").pop();
    form.reset();
    follow({ arriving: true });
  } else if (form.dataset.run && !isBusy) {
    const order = Object.fromEntries(new FormData(form, button));
    if ("pin" in form.dataset || button.dataset.confirm) return confirmFirst(form, button, order);
    const fault = await send(form, order);
    if (fault) say(fault, "bad");
  }
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (event.target === toast) say("", "");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(scrollY, "");
  history.pushState(0, "", link.href);
  follow({ arriving: true });
});
addEventListener("keydown", (event) => event.key === "Escape" && say("", ""));
addEventListener("popstate", () => follow({ arriving: true }));

// A browser allows six connections to a host, so a tab that nobody sees gives its own back.
document.addEventListener("visibilitychange", () => (document.hidden ? following.abort() : follow()));

const given = new URLSearchParams(location.search).get("token");
if (given && main.children.length) localStorage.token = given;
history.replaceState(history.state, "", location.pathname + location.hash);
setTimeout(follow, main.children.length ? SETTLE_MS : 0, { arriving: true }); // What came drawn is painted first.
