// Stands in for <style> in xterm.js (see build.js). Unlike that, it needs no leave for inline styles.
customElements.define(
  "adopted-style",
  class extends HTMLElement {
    private sheet = new CSSStyleSheet();

    override set textContent(css: string) {
      this.sheet.replaceSync(css);
    }

    connectedCallback() {
      document.adoptedStyleSheets = [...document.adoptedStyleSheets, this.sheet];
    }

    disconnectedCallback() {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.sheet);
    }
  },
);
