grand_total: totale fattura, totale documento, totale complessivo, importo totale, totale ivato
total: totale
due: totale da pagare, netto a pagare, da pagare
net: imponibile, totale imponibile, subtotale, totale netto
tax: imposta, totale imposta, di cui iva
cash: contanti, contante, pagamento contante
payment: pagamento elettronico, importo pagato, bancomat, bonifico
change: resto
charge: spese di spedizione, bollo
discount: sconto
number: fattura n, fattura nr, numero fattura, n fattura, numero documento
date: data fattura, data documento
weak_date: data, del
due_date: scadenza, data scadenza
days: giorni
your: vostra
seller: fornitore, cedente
buyer: spett le, spettabile, cessionario
tax_id: partita iva, p iva
invoice: fattura
credit_note: nota di credito
receipt: scontrino, documento commerciale
description_column: descrizione
quantity_column: quantità, q tà
price_column: prezzo, prezzo unitario
amount_column: importo, totale
legal_form: s r l, s p a
street: via, piazza, viale
months: gennaio gen, febbraio, marzo, aprile, maggio mag, giugno giu, luglio lug, agosto, settembre set, ottobre ott, novembre, dicembre
