grand_total: totaalbedrag, factuurbedrag, factuurtotaal, totaal incl, totaal inclusief, totaalbedrag incl, bedrag incl, eindtotaal, totaal factuur, totaal factuurbedrag
total: totaal
due: te betalen, totaal te betalen, te voldoen, totaal te voldoen, nog te betalen, openstaand, te betalen bedrag
net: subtotaal, totaal excl, totaal exclusief, bedrag excl, totaalbedrag excl, exclusief btw, excl btw, nettobedrag, grondslag, totaal netto, subtotaal excl
tax: btw, btw bedrag, btw totaal, omzetbelasting, belasting
cash: contant, ontvangen
payment: pin, pinnen, betaald, reeds betaald, aanbetaling, ideal, overboeking
change: wisselgeld, terug, retour
rounding: afronding
tip: fooi
charge: verzendkosten, bezorgkosten, toeslag
discount: korting
other_amount: totaal aantal, uw voordeel, stukprijs
including: inclusief
excluding: exclusief
party_name: naam
number: factuurnummer, factuurnr, factuur nr, factuur nummer, bonnummer, creditnotanummer
other_number: klantnummer, klantnr, debiteurnummer, debiteurennummer, ordernummer, bestelnummer, kvk, kvk nummer, kvk nr, rekeningnummer, artikelnummer
date: factuurdatum, factuur datum
due_date: vervaldatum, uiterste betaaldatum, betalen voor, vervaldag, te betalen voor
other_date: leverdatum, orderdatum, besteldatum, periode
days: dagen
your: uw
seller: verkoper, leverancier, afzender
buyer: klant, koper, factuuradres, factuur aan, debiteur, aan
recipient: afleveradres, bezorgadres, t a v
tax_id: btw nummer, btw nr, btw id, btw identificatienummer
invoice: factuur
credit_note: creditnota, creditfactuur
receipt: kassabon, kassa, bedankt en tot ziens
description_column: omschrijving, beschrijving
quantity_column: aantal, hoeveelheid, uren
price_column: prijs, stukprijs, prijs per stuk, eenheidsprijs, tarief
amount_column: bedrag, totaal, subtotaal, totaalprijs
carried: transport
legal_form: b v, n v, v o f, bvba
no_name: welkom, pagina, telefoon, bedankt
street: straat, laan, plein, postbus
form_label: naam, voornaam, achternaam, adres, woonplaats, postcode, telefoon, geboortedatum, handtekening, bedrijf, betreft
months: januari jan, februari feb, maart mrt, april apr, mei, juni jun, juli jul, augustus aug, september sep, oktober okt, november nov, december dec
