grand_total: gesamtbetrag, rechnungsbetrag, gesamtsumme, rechnungssumme, bruttobetrag, bruttosumme, summe brutto, gesamt brutto, gesamtbrutto, gesamtbetrag brutto, brutto, endbetrag, endsumme, rechnungstotal, total inkl, summe inkl, gesamt inkl, betrag inkl, gesamtbetrag inkl, gesamtsumme inkl, gutschriftsbetrag, gutschriftbetrag, gesamtpreis brutto, rechnungsendbetrag, gesamtbeitrag, totalbetrag
total: summe, gesamt, insgesamt, gesamtpreis
due: zu zahlen, zahlbetrag, zahlungsbetrag, zu zahlender betrag, zu bezahlen, fälliger betrag, restbetrag, offener betrag, noch zu zahlen
net: netto, nettobetrag, nettosumme, summe netto, gesamt netto, gesamtnetto, gesamtbetrag netto, gesamtsumme netto, rechnungsbetrag netto, zwischensumme, zwischentotal, positionssumme, summe positionen, warenwert, nettowert, nettoumsatz, rechnungssumme ohne, summe ohne, gesamtbetrag ohne, total exkl, summe exkl, steuerbasis, basisbetrag, bemessungsgrundlage, entgelt
tax: mwst, mehrwertsteuer, ust, umsatzsteuer, steuer, steuern, steuerbetrag, mwst betrag, ust betrag, gesamtsteuer, versicherungsteuer, versicherungssteuer, gesamtbetrag steuer, summe steuer, summe umsatzsteuer
cash: bar, gegeben, geg, bargeld, barzahlung, bar gegeben
payment: kartenzahlung, karte, ec karte, ec cash, girocard, kreditkarte, bezahlt, bereits bezahlt, anzahlung, anzahlungen, gezahlt, zahlung, überweisung
change: rückgeld, zurück, wechselgeld, rückgeld bar
rounding: rundung, rundungsdifferenz
tip: trinkgeld
charge: versand, versandkosten, porto, fracht, verpackung, zuschlag, zuschläge, gesamtbetrag der zuschläge, transportkosten
discount: rabatt, nachlass, abschlag, abschläge, gesamtbetrag der abschläge, gutschein
other_amount: skonto, gesamtgewicht, gesamtmenge, gespart, punkte, einzelpreis, steuersatz, nettopreis, bruttopreis
including: inkl, inklusive, einschließlich, enthält, enthalten
excluding: exkl, ohne, zzgl, zuzüglich
number: rechnungsnummer, rechnungsnr, rechnung nr, rechnungs nr, rechnung nummer, re nr, rg nr, rech nr, belegnummer, beleg nr, bon nr, gutschriftsnummer, gutschrift nr, handelsrechnung nr, faktura nr
weak_number: nummer, beleg, bon
other_number: kundennummer, kunden nr, kd nr, bestellnummer, bestell nr, auftragsnummer, auftrags nr, auftrag nr, lieferschein nr, lieferscheinnummer, artikelnummer, art nr, artikel nr, kontonummer, konto nr, vertragsnummer, lieferantennummer, tel nr, mandatsreferenz
date: rechnungsdatum, belegdatum, ausstellungsdatum, gutschriftsdatum, datum der rechnung
weak_date: datum, vom, den
due_date: fälligkeitsdatum, fällig am, fällig, fälligkeit, zahlbar bis, zahlungsziel, bis zum, zahlbar bis zum, ohne abzug bis, netto bis
other_date: lieferdatum, leistungsdatum, leistungszeitraum, bestelldatum, auftragsdatum, lieferung, zeitraum, bestellung vom, auftrag vom, geburtsdatum, gültig bis, bis
days: tage, tagen
your: ihre
seller: verkäufer, lieferant, rechnungssteller, absender, verkauft von, rechnungsersteller
buyer: käufer, kunde, rechnungsempfänger, rechnungsadresse, rechnungsanschrift, leistungsempfänger, rechnung an
recipient: lieferadresse, lieferanschrift, warenempfänger, herr, herrn, frau
tax_id: ust id, ust id nr, ust idnr, ust ident nr, umsatzsteuer id, umsatzsteuer identifikationsnummer, uid, uid nr, mwst nr, ust nr, steuernummer, steuer nr, st nr, ust identnr
invoice: rechnung, handelsrechnung, faktura
credit_note: gutschrift, stornorechnung, rechnungskorrektur, korrekturrechnung
receipt: kassenbon, kassenbeleg, quittung, kasse, einkauf, es bediente sie, kundenbeleg, filiale
description_column: bezeichnung, beschreibung, artikel, artikelbezeichnung, artikelbeschreibung, leistung, produkt, produktname, text
quantity_column: menge, anzahl, anz, stück, stk, stunden
price_column: einzelpreis, preis, e preis, stückpreis, nettopreis, preis einheit, satz
amount_column: betrag, gesamt, gesamtpreis, g preis, summe, nettobetrag, gesamtbetrag, netto, wert, positionsbetrag
carried: übertrag
legal_form: gmbh, mbh, ag, kg, ohg, gbr, ug, e k, e v, se, a g, eg
no_name: willkommen, seite, telefon, kopie, danke, vielen dank, geschäftsführer, bankverbindung, amtsgericht, bank, sparkasse
street: straße, strasse, str, weg, platz, allee, gasse, postfach
form_label: name, vorname, nachname, anschrift, adresse, straße, ort, plz, telefon, datum, geburtsdatum, unterschrift, firma, betreff, beruf
months: januar jänner jan, februar feb, märz mrz mär, april apr, mai, juni jun, juli jul, august aug, september sep, oktober okt, november nov, dezember dez
currencies: CHF franken
