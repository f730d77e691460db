// A tap shows a picture that was shrunk to fit at its full size, and another tap shrinks it again.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href*="_images/"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const picture = link.querySelector("img");
  if (link.classList.contains("enlarged") || picture.clientWidth < picture.naturalWidth) {
    event.preventDefault();
    const tapped = event.target === picture ? event.offsetX / picture.clientWidth : 0;
    link.classList.toggle("enlarged");
    link.scrollLeft = tapped * picture.clientWidth - link.clientWidth / 2;
  }
});
