// This tab's unsaved rules. They outlive a reload and a visit to another view, and no other tab sees them.

export class Draft {
  constructor(project) {
    this.key = `draft of ${project}`;
    Object.assign(this, { text: null, begunFrom: null, earlier: [] }, JSON.parse(sessionStorage.getItem(this.key)));
  }

  get changed() {
    return this.text !== this.begunFrom;
  }

  reset(text) {
    Object.assign(this, { begunFrom: text, earlier: [] });
    this.set(text, false);
  }

  set(text, undoable = true) {
    if (undoable && text !== this.text) this.earlier.push(this.text);
    this.text = text;
    sessionStorage.setItem(this.key, JSON.stringify({ text, begunFrom: this.begunFrom }));
    window.onbeforeunload = this.changed ? (event) => event.preventDefault() : null;
  }

  undo() {
    this.set(this.earlier.pop() ?? this.begunFrom, false);
  }
}
