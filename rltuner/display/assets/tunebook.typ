// The pages of a PDF. All text comes in as data, so none of it is read as markup.
#let book = json(bytes(sys.inputs.book))
#set document(title: book.title)
#set page(paper: "a4", margin: (x: 15mm, y: 16mm), numbering: (page, pages) => if pages > 1 { page })
#set text(font: ("Libertinus Serif", "New Computer Modern Math"), size: 10pt)
#set block(spacing: 2mm)

#let sheet(tune) = {
  block(sticky: true, width: 100%, align(center, {
    heading(text(16pt, weight: "regular", tune.title))
    for line in tune.over { block(line) }
  }))
  for line in tune.lines { image(bytes(line), format: "svg", width: 100%) }
  for line in tune.under { block(inset: (left: 10mm), line) }
}

// A piece that fits on one page is not split between two.
#for tune in book.tunes {
  context block(sheet(tune), below: 9mm, breakable: measure(sheet(tune), width: 180mm).height > 262mm)
}
