// Conveniences only: every page works without this file.
"use strict";

const root = document.documentElement;
root.classList.add("scripted");
try {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
} catch {
  // Storage is off, so the system's theme holds.
}

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

async function copy(button) {
  const text = button.closest("figure").querySelector("pre");
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = button.dataset.copied;
  } catch {
    getSelection().selectAllChildren(text); // a page on plain HTTP has no clipboard
    button.textContent = button.dataset.selected;
  }
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-copy]")) copy(target);
});

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// A refused form is answered at its own address. Going back to the page's address makes a reload harmless.
addEventListener("DOMContentLoaded", () => {
  const home = document.getElementById("home-of-form");
  if (home) history.replaceState(null, "", home.href);
});

// Each [data-spark] draws the last minute of the number beside it.
const series = new Map();

function draw() {
  for (const svg of document.querySelectorAll("[data-spark]")) {
    const values = [...(series.get(svg) ?? []), Number(svg.nextElementSibling.textContent.replaceAll(",", ""))].slice(-60);
    series.set(svg, values);
    const top = Math.max(1, ...values);
    const points = values.map((value, i) => `${(100 * i) / Math.max(1, values.length - 1)} ${100 - (100 * value) / top}`);
    svg.firstElementChild.setAttribute("d", `M${points.join("L")}H100`);
  }
}

// The parts marked data-live follow the server's rendering of the same page.
async function follow() {
  draw();
  await new Promise((resume) => setTimeout(resume, 1000));
  const response = document.hidden ? null : await fetch(location.pathname).catch(() => null);
  if (response?.redirected) return location.reload(); // the session has ended
  if (response?.ok) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && next.innerHTML !== part.innerHTML && !part.contains(document.activeElement)) part.replaceChildren(...next.childNodes);
    }
  }
  follow();
}

addEventListener("DOMContentLoaded", () => document.querySelector("[data-live]") && follow());
