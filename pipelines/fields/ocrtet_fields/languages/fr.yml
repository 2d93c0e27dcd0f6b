grand_total: total ttc, montant ttc, montant total, montant total ttc, total général, total de la facture, total facture, ttc, total tvac, total toutes taxes comprises, total avoir
due: net à payer, à payer, total à payer, montant à payer, reste à payer, solde à payer, montant dû, solde dû, somme à payer, reste dû, net à payer ttc, total ttc à payer, à régler
net: total ht, montant ht, sous total, sous total ht, total hors taxe, total hors taxes, montant hors taxes, net ht, total net ht, base ht, ht, total htva, montant total ht, base
tax: tva, montant tva, montant de la tva, taxe, total des taxes, tps, tvq
cash: espèces, reçu, especes reçues
payment: carte bancaire, cb, carte, chèque, acompte, payé, déjà payé, règlement, réglé, virement
change: rendu, monnaie, rendu monnaie, à rendre
rounding: arrondi
tip: pourboire
charge: frais de port, port, frais de livraison, frais de transport, emballage
discount: remise, réduction, rabais, total remise
other_amount: escompte, capital, capital social, au capital de, nombre d articles, total articles, prix unitaire, taux, indemnité, poids total
including: incluse, inclus, comprise, dont
excluding: hors
party_name: nom
number: facture n, facture no, n facture, no facture, n de facture, no de facture, numéro de facture, numéro de la facture, facture numéro, avoir n, ticket n, référence facture, réf facture, référence de la facture
weak_number: numéro, n, référence, réf
other_number: n client, numéro client, numéro de client, code client, n de commande, n commande, numéro de commande, commande n, bon de commande, siret, siren, rcs, n de compte, référence client, origine
date: date de facture, date de la facture, date facture, date de facturation, date d émission, émise le, émis le
weak_date: le, du, en date du
due_date: échéance, date d échéance, date limite de paiement, à payer avant le, à régler avant le, date limite, à payer avant, règlement avant le
other_date: date de livraison, date de commande, date de la commande, période, livré le, au
days: jours
your: votre
seller: vendeur, fournisseur, émetteur, vendu par
buyer: acheteur, facturé à, facturer à, adresse de facturation, destinataire, adressé à, facture à
recipient: adresse de livraison, livré à, monsieur, madame
tax_id: n tva, no tva, numéro de tva, numéro tva, tva intracommunautaire, n tva intracommunautaire, tva intra, n de tva
invoice: facture
credit_note: avoir, note de crédit, facture d avoir
receipt: ticket de caisse, caisse, merci de votre visite, couverts
description_column: désignation, libellé, produit, prestation, articles
quantity_column: quantité, qté, qte, nombre
price_column: prix unitaire, prix, p u, pu ht, prix unitaire ht, prix unit, tarif
amount_column: montant, total ht, montant ht, prix total, total ttc, montant ttc, sous total
carried: report, à reporter
legal_form: sarl, sas, sasu, eurl, s a, sprl, srl, snc, sci
no_name: bienvenue, téléphone, tél, merci, courriel, banque
street: rue, avenue, chemin, allée, impasse, quai, cedex
form_label: nom, prénom, adresse, ville, code postal, téléphone, date de naissance, signature, société, objet, profession
months: janvier janv, février févr fév, mars, avril avr, mai, juin, juillet juil, août, septembre sept, octobre oct, novembre nov, décembre déc
