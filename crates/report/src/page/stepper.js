{
  const stepper = document.getElementById("stepper");
  const steps = JSON.parse(stepper.dataset.steps);
  const pieces = stepper.querySelectorAll(".piece");
  const names = stepper.querySelectorAll(".moves span");
  let played = 0;

  const place = (piece, [x, y]) => (pieces[piece].style.transform = `translate(${x}px,${y}px)`);
  const goTo = (wanted) => {
    names[played - 1]?.classList.remove("now");
    while (played < Math.min(wanted, steps.length)) {
      for (const [piece, , to] of steps[played++]) place(piece, to);
    }
    while (played > Math.max(wanted, 0)) {
      for (const [piece, from] of steps[--played]) place(piece, from);
    }
    names[played - 1]?.classList.add("now");
    document.getElementById("step").textContent = `Move ${played} of ${steps.length}`;
  };

  const ways = [
    ["first", "Home", () => 0],
    ["back", "ArrowLeft", () => played - 1],
    ["next", "ArrowRight", () => played + 1],
    ["last", "End", () => steps.length],
  ];
  for (const [button, key, wanted] of ways) {
    document.getElementById(button).addEventListener("click", () => goTo(wanted()));
    document.addEventListener("keydown", (event) => {
      // With a modifier, or on the choice of scale, these keys are the browser's.
      const isOurs = !(event.altKey || event.ctrlKey || event.metaKey || event.target.type === "radio");
      if (event.key === key && isOurs) {
        event.preventDefault();
        goTo(wanted());
      }
    });
  }
  names.forEach((name, at) => name.addEventListener("click", () => goTo(at + 1)));
}
