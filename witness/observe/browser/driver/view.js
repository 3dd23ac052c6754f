// Returns what a settled page shows: its text, its links, an error overlay, and a digest of each element.
() => {
  const STYLES = `color background-color background-image opacity visibility display position top left right
    bottom width height max-width min-height margin padding gap border-top border-bottom border-left
    border-radius box-shadow font-family font-size font-weight font-style line-height letter-spacing text-align
    text-transform text-decoration-line flex-direction justify-content align-items grid-template-columns order
    transform filter fill stroke`.split(/\s+/);
  const SHOWS_ITSELF = "img, svg, canvas, video, audio, iframe, embed, object, input, select, textarea, button";
  const TOOLS = "nextjs-portal, vite-error-overlay, astro-dev-toolbar, #djDebug, #nuxt-devtools-container";
  const ONLY_LOGGED = /^(Console|Recoverable) \w*Error$/m;
  const STATES = /(?<!\\)::?(hover|active|focus(-\w+)?|visited|checked|disabled|before|after|placeholder)\b/g;
  const MOST_ELEMENTS = 2000;
  const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
  // What differs from one day or one start to the next, though not from one load to the next.
  const PASSING = new RegExp(
    [
      "\\d{4}-\\d\\d-\\d\\d(T[\\d:.+Z-]+)?",
      "\\d\\d?:\\d\\d(:\\d\\d)?([.,]\\d+)?(\\s?[ap]\\.?m\\.?)?",
      "\\d\\d?[./]\\d\\d?[./]\\d{2,4}",
      `\\b${MONTH}\\s+\\d\\d?(st|nd|rd|th)?\\b|\\b\\d\\d?\\s+${MONTH}`,
      "\\b(mon|tue|wed|thu|fri|sat|sun)(day|sday|nesday|rsday|urday)?\\b",
      "(\\d+|an?|a few)\\s*(second|minute|hour|day)s?|just now",
      "\\b[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}|\\b[\\da-f]{10,}(\\.\\d+)?",
      "(localhost|127\\.0\\.0\\.1):\\d+",
    ].join("|"),
    "gi",
  );

  function digest(text) {
    let hash = 0x811c9dc5;
    for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
    return (hash >>> 0).toString(36);
  }

  function overlay() {
    const vite = document.querySelector("vite-error-overlay")?.shadowRoot;
    if (vite) return [".message", ".file"].map((part) => vite.querySelector(part)?.textContent ?? "").join("\n");
    const next = document.querySelector("nextjs-portal")?.shadowRoot?.querySelector("[data-nextjs-dialog]");
    // Next.js also shows what a page that works has only logged. What it has thrown is seen anyway.
    if (next?.checkVisibility() && !ONLY_LOGGED.test(next.innerText)) return next.innerText;
    const webpack = document.querySelector("iframe#webpack-dev-server-client-overlay");
    return webpack?.contentDocument?.body?.innerText ?? "";
  }

  const view = { links: [], look: [], shows: false, overlay: overlay(), text: document.body?.innerText ?? "" };

  function describe(element, place, inShadow) {
    const nodes = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const text = nodes.map((node) => node.data).join("").trim();
    const style = element.computedStyleMap();
    const isPainted = String(style.get("background-image")) !== "none";
    view.shows ||= Boolean(text) || isPainted || element.matches(SHOWS_ITSELF);
    view.asks_for_password ||= element.matches("input[type=password]");
    if (inShadow && text) view.text += `\n${text}`;
    if (view.look.length >= MOST_ELEMENTS) return;
    const stated = ["src", "d", "placeholder", "type", "disabled"].map((name) => element.getAttribute(name));
    const content = [text, element.value, ...stated, ...STYLES.map((name) => style.get(name))].join("|");
    view.look.push(`${place}:${digest(content.replace(PASSING, ""))}`);
  }

  function walk(element, place, inShadow) {
    if (element.matches(TOOLS)) return;
    if (element.matches("a[href], area[href]") && !element.matches("[data-method], [data-turbo-method]")) {
      const label = [element.textContent, element.title, element.ariaLabel].join(" ").trim();
      if (typeof element.href === "string") view.links.push([element.href, label.slice(0, 200)]);
    }
    const isVisible = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (isVisible) describe(element, place, inShadow);
    const seen = {};
    for (const child of [...element.children, ...(element.shadowRoot?.children ?? [])]) {
      seen[child.tagName] = (seen[child.tagName] ?? 0) + 1;
      const inside = inShadow || child.parentNode !== element;
      walk(child, digest(`${place}/${child.tagName}${seen[child.tagName]}`), inside);
    }
  }

  // Yields each rule that would style an element, if only under the pointer or in a narrower window.
  function* rulesInUse(parent, condition) {
    let rules = [];
    try {
      rules = [...(parent.styleSheet ?? parent).cssRules];
    } catch {} // It has none, or is another site's.
    for (const rule of rules) {
      if (!rule.selectorText) yield* rulesInUse(rule, condition + (rule.conditionText ?? ""));
      else if (isOnThePage(rule.selectorText)) yield condition + rule.cssText;
    }
  }

  function isOnThePage(selector) {
    try {
      return Boolean(document.querySelector(selector.replace(STATES, "")));
    } catch {
      return false;
    }
  }

  for (const animation of document.getAnimations()) {
    const ends = Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate;
    if (ends) animation.finish();
    else animation.cancel();
  }
  if (document.documentElement) walk(document.documentElement, "", false);
  const rules = new Set([...document.styleSheets].flatMap((sheet) => [...rulesInUse(sheet, "")]));
  view.styles = digest([...rules].sort().join().replace(PASSING, ""));
  view.look.push(`styles:${view.styles}`);
  return JSON.stringify({ ...view, look: view.look.join(" ") });
}
